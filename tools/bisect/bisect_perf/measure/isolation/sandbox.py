"""The folders of each measured process: what it sees, what it may change, and what becomes of its files."""

import os
import stat
import tempfile
import time
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.history.git import GitError, run_git
from bisect_perf.measure.isolation.copies import Copy, contents, refuse_if_too_large
from bisect_perf.measure.isolation.moved import Arrival, MovedFiles
from bisect_perf.measure.isolation.overlay import Overlay, can_view
from bisect_perf.measure.isolation.survey import lies_in, survey
from bisect_perf.model.environment import Environment
from bisect_perf.system import processes
from bisect_perf.system.cache import KEPT, Cache
from bisect_perf.workloads.files import Files
from bisect_perf.workloads.protocol import Changes

_CLOCK_TICK_NS = 20_000_000  # A file's time comes from a clock that lags by up to a tick of the kernel's.


def _repository(folder: Path) -> list[Path]:
    """The checkout around a folder, and its git data, which a worktree keeps elsewhere."""
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return []
    with suppress(GitError):
        found = os.fsdecode(run_git(folder, "rev-parse", "--show-toplevel", "--git-common-dir"))
        return [(folder / line).resolve() for line in found.splitlines()]
    return []


def _temporary_folder() -> AbstractContextManager[str]:
    """It is not in the cache, because the path of a socket in it must be short."""
    return tempfile.TemporaryDirectory(prefix="bp-", ignore_cleanup_errors=True)


@dataclass
class Sandbox:
    """One process's. `folder` holds what the probe and the tool exchange, and `work` is the working folder."""

    folder: Path
    temporary: Path
    work: Path
    isolation: "Isolation"
    overlay: Overlay
    copy: Copy | None
    ended_by_itself: bool = False
    started_programs: bool = False

    def variables(self, environment: Environment) -> dict[str, str]:
        variables = environment.variables()
        own_bin, _, others = variables["PATH"].partition(os.pathsep)
        return variables | {
            "PATH": os.pathsep.join([own_bin, str(self.folder / "bin"), others]),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temporary)),
            "GIT_CEILING_DIRECTORIES": str(self.folder.parent),  # The cache may lie in a repository.
            "MPLBACKEND": "Agg",  # With a window, `plt.show()` would wait for ever.
        }

    def change(self, changes: Changes, environment: Environment) -> None:
        """Fill the working folder. A virtual environment in it becomes the revision's, for a script that enters it."""
        found, files = self.isolation.survey, self.isolation.files
        changes = {**dict.fromkeys(found.environments, environment.folder), **changes}
        if self.copy:
            self.copy.renew(found, changes)
        elif files.folder:
            brought = {name: path for name, path in files.paths.items() if path != files.folder / name}
            self.overlay.change(self.work, {**brought, **changes})

    def start(
        self, command: Sequence[str | Path], launch: processes.Launch
    ) -> AbstractContextManager[processes.Running]:
        if not self.overlay.uppers:
            return processes.start(command, launch)
        real = (self.folder.parent, self.temporary, *self.isolation.files.shared)
        uncovered = [path for path in real if lies_in(path, self.overlay.uppers)]
        return self.overlay.start(command, launch, self.folder / "plan", uncovered, self.isolation.written)

    def places(self) -> dict[str, list[str]]:
        """Where writes do not last, where they do all the same, and the user's folder if a path still reaches it."""
        files = self.isolation.files
        places = {
            "private": [self.folder.parent, self.temporary, *self.overlay.uppers],
            "shared": files.shared,
            "exposed": [files.folder] if self.copy else [],
        }
        return {kind: [*map(str, paths)] for kind, paths in places.items()}

    def left_behind(self) -> Iterator[tuple[Arrival, os.stat_result]]:
        """The files that the process has made or changed."""
        places = {upper: folder for folder, upper in self.overlay.uppers.items()}
        places[self.temporary] = Path(tempfile.gettempdir())
        places |= {self.copy.folder: self.isolation.files.folder} if self.copy and self.isolation.files.folder else {}
        for top, place in places.items():
            for name, status in contents(top) if top.is_dir() else ():
                is_ours = self.copy and top == self.copy.folder and self.copy.is_untouched(name, status)
                if stat.S_ISREG(status.st_mode) and not is_ours:
                    yield Arrival(top / name, place / name), status


class Isolation:
    """Gives each process of one workload its `Sandbox`. `tell` is for what the user must hear at once."""

    def __init__(self, files: Files, cache: Cache, tell: Callable[[str], None]) -> None:
        self.files, self._cache, self._tell = files, cache, tell
        if files.folder and lies_in(files.folder, files.shared):
            raise InputError(f"--share covers all of {files.folder}.", "Give it only the large parts of that folder.")
        self.survey = survey(files, cache.root)
        self.moved = MovedFiles(lambda: cache.folder(KEPT), tell)
        self.written: set[Path] = set()
        """The user's files that processes open for writing."""
        self._stack = ExitStack()
        self._spare_copies: list[Copy] = []
        self._views: dict[Path, bool] = {}
        """The folders that processes see through a view, and whether its upper folder lies in the cache."""

        folder, self.home = files.folder, Path.home().resolve()
        reachable = [folder, *self.survey.link_targets] if folder else []
        others = [self.home, *([Path.cwd(), *_repository(folder)] if folder else [])]
        for each in sorted({*reachable, *others}):
            if each.is_dir() and not lies_in(each, [*self._views, *files.shared]):
                self._try_view(each)
        # A user namespace knows only our own ids, and its view cannot copy a file of another's.
        is_mapped = os.getuid() == 0 or not self.survey.has_other_owners()
        # A view leaves our scratch folders as they are, and a cluster's worker keeps the workload's files in one.
        in_cache = folder and lies_in(folder, [cache.root])
        self.copies = False
        if in_cache or not (is_mapped and all(lies_in(each, self._views) for each in reachable)):
            self.use_copies()
        if self.home_is_real:
            tell("This system gives no copy-on-write view of your home. What is written there stays, as from a shell.")

    @property
    def home_is_real(self) -> bool:
        return self.home.is_dir() and not lies_in(self.home, self._views)

    def _try_view(self, folder: Path) -> None:
        for in_cache in (True, False):
            with self._cache.scratch() if in_cache else _temporary_folder() as scratch:
                if can_view(folder, Path(scratch).resolve()):
                    self._views[folder] = in_cache
                    return

    def use_copies(self) -> None:
        """From now on the working folder is a real copy."""
        if self.files.folder:
            refuse_if_too_large(self.files.folder, self.survey)
            self.copies = True

    def close(self) -> None:
        self.moved.close()
        self._spare_copies.clear()
        self._stack.close()

    def _copy(self) -> Copy | None:
        if not (self.copies and self.files.folder):
            return None
        if self._spare_copies:
            return self._spare_copies.pop()
        return Copy(self.files.folder, self._stack.enter_context(self._cache.scratch()) / "work")

    @contextmanager
    def sandbox(self, run: Hashable, absent_commands: Collection[str] = ()) -> Iterator[Sandbox]:
        """Equal `run`s do the same work. `absent_commands` are those for which the user's own must not answer."""
        with self._cache.scratch() as folder, _temporary_folder() as name:
            outside, copy = Path(name).resolve(), self._copy()
            for made in (folder / "work", folder / "bin", outside / "t"):
                made.mkdir()
            for command in absent_commands:
                stub = folder / "bin" / command
                stub.write_text('#!/bin/sh\necho "this revision has no ${0##*/}"\nexit 127\n')
                stub.chmod(0o755)
            uppers = {
                each: (folder if in_cache else outside) / f"view{number}"
                for number, (each, in_cache) in enumerate(self._views.items())
            }
            work = copy.folder if copy else self.files.folder or folder / "work"
            sandbox, started = Sandbox(folder, outside / "t", work, self, Overlay(uppers), copy), time.time_ns()
            try:
                yield sandbox
            finally:
                self._review(sandbox, run, started - _CLOCK_TICK_NS)
                self._spare_copies += [copy] if copy else []

    def _review(self, sandbox: Sandbox, run: Hashable, started: int) -> None:
        old_files, new_files = list[Arrival](), list[Arrival]()
        for file, status in sandbox.left_behind():
            original = file.place.stat() if file.place.is_file() else None
            if original and not sandbox.copy:
                self.written.add(file.place)
            is_original = original and (original.st_size, original.st_mtime_ns) == (status.st_size, status.st_mtime_ns)
            if not is_original:
                (old_files if status.st_mtime_ns < started else new_files).append(file)
        in_folder = [file for file in new_files if self.files.folder and file.place.is_relative_to(self.files.folder)]
        self.moved.review_new(in_folder, sandbox.started_programs)
        if self.moved.review(old_files, run, sandbox.ended_by_itself):
            self.files = self.files.as_it_is_now()
            self.survey = survey(self.files, self._cache.root)
