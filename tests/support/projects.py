"""Generated packages, git histories and indexes. They need no network, and their costs are declared, not timed."""

import hashlib
import json
import os
import runpy
import subprocess
import time
from pathlib import Path

MOMENT = f"@{int(time.time())} +0000"
"""Every commit has this date, so that tests which make the same commits share their wheels."""
BACKEND = Path(__file__).parents[1] / "data" / "backend.py"


def printing(*modules):
    """A script that prints, as its time, the product of the modules' `COST`."""
    names = ", ".join(modules)
    return f"import math, {names}\nprint(f'took {{math.prod(m.COST for m in [{names}]):.4f}} s')\n"


def pyproject(name, version, requires=()):
    return (
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        f'[project]\nname = "{name}"\nversion = "{version}"\ndependencies = {json.dumps(list(requires))}\n'
    )


class Project:
    """A git repository of a package whose `COST` is the product of the `FACTOR` in each of its modules."""

    def __init__(self, folder, name="demo", subfolder=""):
        self.folder, self.name, self.root = folder, name, folder / subfolder
        self.version, self.requires, self._count = "0.1", [], 0
        self.root.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        collect = (
            "import importlib, math, pkgutil\n"
            "PARTS = [importlib.import_module(f'{__name__}.{m.name}') for m in pkgutil.iter_modules(__path__)]\n"
            "COST = math.prod(getattr(part, 'FACTOR', 1) for part in PARTS)\n"
        )
        self.first = self.commit("Start", files={f"{name}/__init__.py": collect, "backend.py": BACKEND.read_text()})

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        isolated = {
            **os.environ,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_AUTHOR_DATE": MOMENT,
            "GIT_COMMITTER_DATE": MOMENT,
        }
        return subprocess.check_output(["git", *identity, *arguments], cwd=self.folder, env=isolated, text=True).strip()

    def commit(self, subject=None, factor=1, files=None):
        """`files` maps a path to its text, or to None to remove it."""
        self._count += 1
        changes = {
            f"{self.name}/part{self._count}.py": f"FACTOR = {factor}\n",
            "pyproject.toml": pyproject(self.name, self.version, self.requires),
            **(files or {}),
        }
        for name, text in changes.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "-m", subject or f"Change {self._count}")
        return self.git("rev-parse", "HEAD")

    def commits(self, count):
        return [self.commit() for _ in range(count)]

    def merge(self, branch, subject="Merge", files=None):
        self.git("merge", "--quiet", "--no-ff", "--no-commit", branch)
        return self.commit(subject, files=files)

    def release(self, version, index, tag="v{}", **listing):
        self.version = version
        commit = self.commit(f"Release {version}")
        if tag:
            self.git("tag", tag.format(version))
        sources = {str(path.relative_to(self.root)): path.read_text() for path in (self.root / self.name).glob("*.py")}
        index.publish(self.name, version, sources, self.requires, **listing)
        return commit


class FolderIndex:
    """A package index in a folder, with upload dates when it is served by `serving.serve`."""

    def __init__(self, folder):
        self.folder, self.files, self.day = folder, {}, "2024-01-01"
        folder.mkdir(parents=True)

    def publish(self, name, version, sources, requires=(), day=None, yanked=False):
        """`sources` is the text of a single module, or maps paths to texts."""
        sources = {f"{name}.py": sources} if isinstance(sources, str) else sources
        day = day or self.day
        (folder := self.folder / name).mkdir(exist_ok=True)
        wheel = runpy.run_path(str(BACKEND))["write_wheel"](folder, name, version, sources, requires)
        hashes = {"sha256": hashlib.sha256((folder / wheel).read_bytes()).hexdigest()}
        self.files.setdefault(name, []).append(
            {"filename": wheel, "url": wheel, "hashes": hashes, "yanked": yanked, "upload-time": f"{day}T12:00:00Z"}
        )
        links = (f'<a href="{file["url"]}">{file["url"]}</a>' for file in self.files[name])
        (folder / "index.html").write_text("\n".join(links))
