import itertools
import json
import os
import shutil
import signal
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from bisect_perf import cli
from bisect_perf.measure import executor
from bisect_perf.measure.inspection.checks import notes_on
from bisect_perf.measure.isolation import overlay
from bisect_perf.model import Point, Revision
from bisect_perf.model.samples import Measured
from bisect_perf.options import Options
from bisect_perf.pipeline.setup import open_measuring, open_toolchain
from bisect_perf.report.notes import Doubt
from bisect_perf.report.progress import Progress
from bisect_perf.workloads.outcome import LISTING
from projects import FolderIndex, Project, printing
from replay import replaying
from serving import serve

# A cache names these by their content or their commit, so one test's can never be mistaken for another's.
SHARED = ("wheels", "revisions", "environments", "tools", "virtualenv", "catalogues", "uv")


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, tmp_path_factory, monkeypatch):
    """Each test has a folder, a host lock and samples of its own. What earlier tests built stays in the cache."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    cache = (tmp_path if request.node.get_closest_marker("own_cache") else tmp_path_factory.getbasetemp()) / "cache"
    for kind in cache.glob("*/*"):
        if kind.name not in SHARED:
            shutil.rmtree(kind)
    monkeypatch.setenv("BISECT_PERF_CACHE", str(cache))
    monkeypatch.setenv("BISECT_PERF_LOCK", str(tmp_path / "host.lock"))
    monkeypatch.delenv("BISECT_PERF_TIER", raising=False)


@pytest.fixture(autouse=True)
def replayed(request, monkeypatch):
    if not request.node.get_closest_marker("every_process"):
        monkeypatch.setattr(executor, "run_block", replaying(executor.run_block))


@pytest.fixture(scope="session")
def real_cache(tmp_path_factory):
    """One cache for the tests that install from the real index, shared between parallel workers."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "real-cache"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """An empty index on loopback, which is the only one that the settings name."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    # No test may touch the real home.
    monkeypatch.setenv("PYENV_ROOT", os.environ.get("PYENV_ROOT") or str(Path.home() / ".pyenv"))
    monkeypatch.setenv("HOME", str(tmp_path / "no home"))
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with serve(FolderIndex(tmp_path / "index")) as served:
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
        monkeypatch.setenv("PIP_INDEX_URL", served.url)
        yield served


@pytest.fixture(params=["view", "copy"])
def level(request, monkeypatch, tmp_path):
    """Each way of keeping a process out of the user's files."""
    if request.param == "copy":
        monkeypatch.setenv(overlay.SWITCH, "0")
    elif not overlay.can_view(Path.cwd(), tmp_path / "trial"):
        assert not os.environ.get("EXPECT_OVERLAY"), "This system should give copy-on-write views."
        pytest.skip("This system gives no copy-on-write view.")
    return request.param


@pytest.fixture
def project(tmp_path, index):
    """The package `demo` in git, with `cost.py` in the working folder to print its cost."""
    Path("cost.py").write_text(printing("demo"))
    return Project(tmp_path / "demo")


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    report: dict | None

    @property
    def commits(self):
        return [culprit["commit"] for culprit in self.report["culprits"]]

    @property
    def releases(self):
        return [(culprit["package"], culprit["first_bad_release"]) for culprit in self.report["culprits"]]


@pytest.fixture
def run(capfd, tmp_path):
    """Runs the command line in this process. A search's JSON report comes back as `report`."""

    def run(*arguments):
        capfd.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert "fault in bisect-perf" not in err, err
        folder = err.rpartition(" are in ")[2].strip() if " are in " in err else None
        return Outcome(status, out, err, json.loads(Path(folder, "report.json").read_text()) if folder else None)

    return run


@pytest.fixture
def search(run, project):
    """Searches `project` from its first commit to its last, by `cost.py`."""

    def search(*options, good=None, bad="HEAD", script="cost.py"):
        quick = ("--no-explain", "--no-reduce")
        return run(project.folder, good or project.first, bad, "--script", script, *quick, *options)

    return search


class Yielded(dict):
    """The samples of one process, by measure."""

    doubts = ()
    """What its inspection found that would forbid `no-change`."""


@pytest.fixture
def process(index):
    """Inspects and times a script once against `demo` with this source."""
    versions = itertools.count(1)

    def process(script, demo="", name="use.py", **options):
        index.publish("demo", version := f"{next(versions)}.0", demo)
        Path(name).write_text(script)
        tools = open_toolchain(options := Options(script=Path(name), **options))
        with open_measuring(options, tools, "demo", Progress()) as measuring:
            point = Point(f"3.{sys.version_info.minor}", revision=Revision("demo", version))
            samples = measuring.trial_runs.at(point)
            noted = notes_on(point, measuring.sampler.inspect(point, [LISTING], ""))
        assert isinstance(samples[0], Measured), samples[0].reason
        yielded = Yielded({sample.benchmark.partition(": ")[2]: sample for sample in samples})
        yielded.doubts = tuple(str(note) for note in noted if isinstance(note, Doubt))
        return yielded

    return process


def pytest_configure():
    """A job in the background ignores SIGINT, and so would every search that a test starts and interrupts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
