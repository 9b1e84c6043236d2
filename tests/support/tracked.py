"""A checkout like this one that tracks the generated package `demo`, whose costs are declared, not timed."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager
from pathlib import Path

from projects import FolderIndex, Project
from serving import serve

REPOSITORY = Path(__file__).parents[2]
RUN, NOVELTY = "demo_cost.Cost.track_run", "demo_cost.Cost.track_novelty"
SUITE = """
import os
import time
from importlib.metadata import version
from pathlib import Path

from ._suite import Measure, Suite
from ._timing import Reading


def run(suite, size):
    import demo

    log = Path(os.environ["DEMO_LOG"])
    with log.open("a") as file:
        print(version("demo"), size, file=file)
    if str(len(log.read_text().splitlines())) == os.environ.get("DEMO_HANG_AT"):
        time.sleep(600)
    return Reading(size * demo.COST)


def novelty(suite, size):
    import demo

    return Reading(demo.novelty.cost())


def has_novelty():
    import demo

    if not hasattr(demo, "novelty"):
        raise NotImplementedError("this version lacks it")


class Cost(Suite):
    params = (1, 2, 3)
    quick = (1, 2)

    @classmethod
    def measures(cls):
        return [Measure("run", run), Measure("novelty", novelty, costly=True, check=has_novelty)]
"""


class Tracked:
    def __init__(self, folder, index):
        self.root, self.index, self.project = folder / "root", index, Project(folder / "demo")
        self._log = folder / "log"
        for name in ("benchmarks", "envs/demo", "../home"):
            (self.root / name).mkdir(parents=True)
        (self.root / "tools").symlink_to(REPOSITORY / "tools")  # The tool looks for its suites beside this.
        for name in ("__init__", "_suite", "_timing", "_version"):
            shutil.copy(REPOSITORY / "benchmarks" / f"{name}.py", self.root / "benchmarks")
        (self.root / "benchmarks/demo_cost.py").write_text(SUITE)
        (self.root / "envs/demo/profile.toml").write_text(
            f'format = 1\nrepository = "{self.project.folder}"\ncore = ["{RUN}(1)"]\n'
        )
        self.configure()
        self.variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_", "BISECT_"))},
            "HOME": str(folder / "home"),
            "PYTHONPATH": str(self.root / "tools/bisect"),
            "BISECT_PERF_CACHE": os.environ["BISECT_PERF_CACHE"],
            "BISECT_PERF_LOCK": str(folder / "host.lock"),
            "PIP_CONFIG_FILE": os.devnull,
            "UV_NO_CONFIG": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "PIP_INDEX_URL": index.url,
            "DEMO_LOG": str(self._log),
        }

    def configure(self, **changes):
        """Our own default config, for `demo`."""
        config = json.loads((REPOSITORY / "asv.conf.json").read_text().replace("e3nn-jax", "demo"))
        (self.root / "asv.conf.json").write_text(json.dumps(config | changes))

    def release(self, version, day="2024-02-01", factor=1, files=None):
        self.project.commit(factor=factor, files=files)
        self.project.release(version, self.index, day=day)

    def empty_wheel(self, version, sdist=False):
        """Replaces a release's wheel by one that holds no code."""
        files = self.index.files["demo"]
        day = files.pop()["upload-time"][:10]
        self.index.publish("demo", version, {}, self.project.requires, day=day)
        if sdist:
            name = f"demo-{version}.tar.gz"
            with tarfile.open(self.index.folder / "demo" / name, "w:gz") as archive:
                for path in self.project.folder.glob("[!.]*"):
                    archive.add(path, f"demo-{version}/{path.name}")
            files.append(files[-1] | {"filename": name, "url": name, "hashes": {}})

    def start(self, module, *arguments, **variables):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.root, env=self.variables | variables, text=True, **streams)

    def _run(self, *arguments, status=0, **variables):
        process = self.start(*arguments, **variables)
        output = process.communicate()[0]
        assert process.returncode == status and "Traceback" not in output, output
        return output

    def asv(self, *arguments, **options):
        return self._run("asv", *arguments, **options)

    def sweep(self, *arguments, **options):
        return self._run("bisect_perf", "sweep", "demo", "--machine", "box", *arguments, **options)

    def calls(self):
        """The version and size of each call of `track_run` so far."""
        return [tuple(line.split()) for line in self._log.read_text().splitlines()] if self._log.exists() else []


@contextmanager
def tracking(folder):
    with serve(FolderIndex(folder / "index")) as index:
        yield Tracked(folder, index)
