"""The application in the current folder, whose lock `deps` searches. It is installed, and held still if it can be."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from bisect_perf.environments import pythons
from bisect_perf.environments.lock_ends import LOCK_NAMES, LockEnd
from bisect_perf.environments.siblings import sources_of
from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.environments.wheels import Wheels
from bisect_perf.errors import BisectPerfError
from bisect_perf.history.package import BUILD_FILES, Package, declared_name, declared_python
from bisect_perf.history.wheel import needs
from bisect_perf.history.worktree import worktree_revision
from bisect_perf.model import Point, Revision
from bisect_perf.options import Options
from bisect_perf.report import notes
from bisect_perf.report.notes import Note

_NO_INPUT = re.compile(r"(^|/)(\.github/|pyproject\.toml$|(README|CHANGELOG|LICENSE)[^/]*$)")
"""These change along with many a lock, and no run reads them."""


@dataclass(frozen=True)
class Application:
    package: Package
    good: Revision
    bad: Revision
    """They are the same, unless its code changed along with its lock."""
    wheels: Wheels

    def requires_python(self) -> list[str | None]:
        """What it declares at each end."""
        repository = self.package.history()

        def at(commit: str) -> str | None:
            return declared_python(lambda file: repository.read(commit, repository.subfolder + file))

        return [at(str(revision.commit)) for revision in (self.good, self.bad)]

    def requirements(self, python: str) -> list[Requirement]:
        wheels = (self.wheels.of(revision, python) for revision in {self.good, self.bad})
        return [need for wheel in wheels for need in needs(wheel.metadata, pythons.markers(python))]

    def not_from_the_index(self) -> set[str]:
        return {name for revision in (self.good, self.bad) for name in sources_of(self.package, revision)}

    def follow_files(self, ends: Sequence[LockEnd], folder: Path | None) -> tuple[Note, ...]:
        """Have each commit's processes see its own tracked files. Returns a note on those that they cannot."""
        if self.good == self.bad:
            return ()
        repository = self.package.history()
        changed = repository.changed_files([str(self.good.commit), str(self.bad.commit)])[0]
        unread = {*LOCK_NAMES, ".python-version", *(end.path.name for end in ends if end.path)}
        files = [file for file in changed if Path(file).name not in unread and not _NO_INPUT.search(file)]
        self.package.varying_files = [f for f in files if folder and (repository.top / f).is_relative_to(folder)]
        others = [file for file in files if file not in self.package.varying_files and not file.endswith(".py")]
        return (notes.FilesOfWorkingTree(others),) if others else ()

    def line(self, good: Point, bad: Point, runs: Callable[[Point], bool]) -> tuple[Point, ...]:
        """From GOOD's code on GOOD's pins to BAD's on BAD's, with the code and the pins moving one at a time."""
        old, new = (self.wheels.of(revision, end.python) for revision, end in ((self.good, good), (self.bad, bad)))
        if old.files == new.files and not self.package.varying_files:
            return tuple(dict.fromkeys((good.at(self.bad), bad.at(self.bad))))
        ends = str(self.good.commit), str(self.bad.commit)
        path = dict.fromkeys([ends[0], *self.package.history().path(*ends)[1:], ends[1]])
        commits = [Revision(self.package.name, commit=commit) for commit in path]
        held = next((each for each, other in ((good, self.bad), (bad, self.good)) if runs(each.at(other))), None)
        between = [held.at(commit) for commit in commits] if held else []
        return tuple(dict.fromkeys((good.at(self.good), *between, bad.at(self.bad))))


def _folder() -> Path:
    for folder in (Path.cwd(), *Path.cwd().parents):
        if any((folder / name).exists() for name in (*BUILD_FILES, *LOCK_NAMES, ".git")):
            return folder
    return Path.cwd()


def _text(path: Path | None) -> str:
    return path.read_text("utf-8-sig", "replace") if path and path.is_file() else ""


def _is_meant(tools: Toolchain, folder: Path, name: str, ends: Sequence[LockEnd], options: Options) -> bool:
    """Two files may have nothing to do with the project here, or may pin releases of it like any other package."""
    for version in filter(None, (end.read().pins.get(name) for end in ends)):
        if tools.index.find(name, version):
            return False
    said = " ".join([*options.arguments, options.stmt or "", options.setup, _text(options.script)])
    modules = [name.replace("-", "_"), *(path.stem for path in folder.glob("src/*"))]
    command = options.arguments[0] if options.arguments and not options.script else None
    is_own_command = command and re.search(
        rf"""^["']?{re.escape(command)}["']? *= *["'][\w.]+:""", _text(folder / "pyproject.toml"), re.M
    )
    return bool(options.pytest or is_own_command or any(re.search(rf"\b{re.escape(each)}\b", said) for each in modules))


@contextmanager
def application_of(tools: Toolchain, ends: Sequence[LockEnd], options: Options) -> Iterator[Application | None]:
    """An end in git has the code of its commit, and any other has that of the working tree."""
    folder = _folder()
    name = declared_name(lambda file: _text(folder / file))
    package = Package(name or "application", tools.cache, None, f"./{os.path.relpath(folder)}", is_application=True)
    commits = [end.commit and Revision(package.name, commit=end.commit) for end in ends]
    is_meant = any(commits)
    with suppress(BisectPerfError):
        is_meant = is_meant or bool(
            name and _is_meant(tools, folder, name, ends, options) and package.history().resolve("HEAD")
        )
    if not is_meant:
        yield None
        return
    tools.packages.add(package)
    if commits[0] and commits[1]:
        yield Application(package, commits[0], commits[1], tools.wheels)
    else:
        with worktree_revision(package, tools.cache) as uncommitted:
            yield Application(package, commits[0] or uncommitted, commits[1] or uncommitted, tools.wheels)
