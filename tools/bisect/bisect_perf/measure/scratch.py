"""The scratch folders of one measured process, and what its journal says that it read.

`probe/guard.py` is the other half, which runs inside the process.
"""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bisect_perf.environments.builder import Environment
from bisect_perf.probe import guard
from bisect_perf.system.cache import Cache
from bisect_perf.workloads.files import Files, beside, copy_cheaply, walk

_PREFIX = "bisect-perf-"
_MOST_TEMPORARY_FILES = 100
"""A shared temporary folder can hold thousands of entries, so only this many of the user's newest are offered."""


@cache
def _newest_in(folder: Path) -> dict[str, Path]:
    times = {}
    for name, path in beside(folder).items():
        with suppress(OSError):
            if not name.startswith(_PREFIX) and (status := path.lstat()).st_uid == os.getuid():
                times[path] = status.st_mtime
    return {path.name: path for path in sorted(times, key=times.__getitem__)[-_MOST_TEMPORARY_FILES:]}


@dataclass(frozen=True)
class Scratch:
    """`folder` holds the working folder, the home and the probe's own files."""

    folder: Path
    temporary: Path
    files: Files

    @property
    def work(self) -> Path:
        return self.folder / "work"

    def variables(self, environment: Environment) -> dict[str, str]:
        variables = environment.variables()
        own_bin, _, others = variables["PATH"].partition(os.pathsep)
        return variables | {
            guard.VARIABLE: str(self.folder),
            "PATH": os.pathsep.join([own_bin, str(self.folder / "bin"), others]),
            "HOME": str(self.folder / "home"),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.temporary)),
            "MPLBACKEND": "Agg",  # With a window, `plt.show()` would wait for ever.
        }

    def journal(self, kind: str) -> set[str]:
        entries = os.fsdecode((self.folder / "journal").read_bytes()).split("\0")
        return {entry[1:] for entry in entries if entry.startswith(kind)}

    def _original(self, path: Path) -> Path | None:
        """The user's file that a path stands for, or None if it is one of ours."""
        if path.is_relative_to(self.work):
            return self.files.original(path.relative_to(self.work))
        for copy, original in ((self.folder / "home", Path.home()), (self.temporary, Path(tempfile.gettempdir()))):
            if path.is_relative_to(copy):
                return original / path.relative_to(copy) if path != self.temporary else None
        return None if path.is_relative_to(self.folder.parent) else path

    def inputs(self) -> tuple[str, ...]:
        """The user's files, folders and variables that the process read, each after the letter of its kind."""
        # A copy starts with no time of access, which shows a read by compiled code or by another program.
        accessed = {str(path) for path in walk(self.work) if not path.is_symlink() and path.stat().st_atime}
        written = self.journal(guard.CREATED) | self.journal(guard.PASSED)
        paths = {guard.READ: self.journal(guard.READ) | accessed, guard.LISTED: self.journal(guard.LISTED)}
        found = {guard.VARIABLE_READ + name for name in self.journal(guard.VARIABLE_READ)}
        for kind, names in paths.items():
            found |= {f"{kind}{path}" for name in names - written if (path := self._original(Path(name)))}
        return tuple(sorted(found))


@contextmanager
def open_scratch(cache: Cache, environment: Environment, files: Files, commands: Collection[str]) -> Iterator[Scratch]:
    """`commands` are the console scripts of other revisions. Where this one lacks one, the user's must not answer."""
    # The temporary folder is not in the cache, because the path of a socket in it must be short.
    with cache.scratch() as folder, tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        scratch = Scratch(folder, Path(name).resolve(), files)
        for part in ("work", "home", "bin"):
            (folder / part).mkdir()
        # Nothing hidden in the home is copied, since that is where credentials lie.
        copy_cheaply(dict(sorted(beside(Path.home()).items())), folder / "home", entries=100, hidden=False)
        copy_cheaply(_newest_in(Path(tempfile.gettempdir())), scratch.temporary, entries=0)
        for command in set(commands) - set(environment.commands):
            (stub := folder / "bin" / command).write_text('#!/bin/sh\necho "this revision has no ${0##*/}"\nexit 127\n')
            stub.chmod(0o755)
        layout = (
            (folder.parent, scratch.temporary),
            (Path.home().resolve(), *files.folders),
            environment.layers,
        )
        (folder / "layout").write_bytes(b"\0\0".join(b"\0".join(bytes(p) + b"/" for p in group) for group in layout))
        (folder / "journal").touch()
        try:
            yield scratch
        finally:
            for created in map(Path, scratch.journal(guard.CREATED)):
                with suppress(OSError):
                    shutil.rmtree(created) if created.is_dir() and not created.is_symlink() else created.unlink()
