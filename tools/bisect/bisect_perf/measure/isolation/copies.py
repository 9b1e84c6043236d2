"""Real copies of a working folder. One is made for each process that lives at one time, and put right for the next."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bisect_perf.errors import InputError
from bisect_perf.measure.isolation.survey import MOST_ENTRIES, Survey
from bisect_perf.workloads.protocol import Changes

_MOST_BYTES = 2**30  # Up to five processes live at one time, and each has a copy.
_Stamp = tuple[int, ...]


def refuse_if_too_large(folder: Path, survey: Survey) -> None:
    sizes, counts = survey.sizes()
    if survey.is_complete and sizes.total() <= _MOST_BYTES:
        return
    shares = {name: sizes[name] / _MOST_BYTES + counts[name] / MOST_ENTRIES for name in counts}
    largest = sorted(shares, key=shares.__getitem__, reverse=True)[:3]
    parts = ", ".join(f"{name} ({sizes[name] / 2**20:,.0f} MiB, files: {counts[name]:,})" for name in largest)
    raise InputError(
        f"{folder} is too large to copy for each run, and no copy-on-write view of it can be had. "
        f"The limit is {_MOST_BYTES / 2**20:,.0f} MiB and {MOST_ENTRIES:,} files. Its largest parts are {parts}.",
        f"Add --share {folder / largest[0]} to use a part in place, or move the reproducer to a folder of its own.",
    )


def _stamp(status: os.stat_result) -> _Stamp:
    if stat.S_ISDIR(status.st_mode):
        return (status.st_mode,)
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def contents(folder: Path, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Everything under a folder of ours, each folder after its contents. No link is followed."""
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        folder.chmod(0o700)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            yield from contents(Path(entry.path), f"{prefix}{entry.name}/")
        yield prefix + entry.name, entry.stat(follow_symlinks=False)


class Copy:
    """`original` is the user's folder, and `folder` is where the copy lies."""

    def __init__(self, original: Path, folder: Path) -> None:
        self._original, self.folder = original, folder
        self._stamps: dict[str, _Stamp] = {}

    def is_untouched(self, name: str, status: os.stat_result) -> bool:
        return self._stamps.get(name) == _stamp(status)

    def renew(self, survey: Survey, changes: Changes) -> None:
        """Make it the user's folder with these changes, copying only what it lacks."""

        def is_wanted(name: str) -> bool:
            parts = name.split("/")
            return not any("/".join(parts[:end]) in changes for end in range(1, len(parts) + 1))

        self.folder.mkdir(exist_ok=True)
        kept = {}
        for name, status in contents(self.folder):
            if self.is_untouched(name, status) and is_wanted(name):
                kept[name] = self._stamps[name]
            elif stat.S_ISDIR(status.st_mode):
                shutil.rmtree(self.folder / name)
                kept = {other: stamp for other, stamp in kept.items() if not other.startswith(f"{name}/")}
            else:
                (self.folder / name).unlink()
        self._stamps = kept
        for name, (source, status) in survey.entries.items():
            if name not in kept and is_wanted(name):
                with suppress(FileNotFoundError, PermissionError):  # The process could not have read it either.
                    self._copy(source, status, self.folder / name)
                    self._stamps[name] = _stamp((self.folder / name).lstat())
        # Git reads the user's objects in place, and never changes those of another store.
        borrowed = {f"{name}/info/alternates": bytes(real) + b"\n" for name, real in survey.git_objects.items()}
        for name, content in {**{n: text for n, text in borrowed.items() if is_wanted(n)}, **changes}.items():
            path = self.folder / name
            if name.endswith("/"):
                path.mkdir(parents=True, exist_ok=True)
            elif content is not None and path.parent.resolve().is_relative_to(self.folder):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(content) if isinstance(content, Path) else path.write_bytes(content)
                if isinstance(content, bytes) and (self._original / name).is_file():
                    shutil.copymode(self._original / name, path)
        for name, real in survey.shared.items():
            if is_wanted(name) and not os.path.lexists(self.folder / name):
                (self.folder / name).symlink_to(real)

    def _copy(self, source: Path, status: os.stat_result, target: Path) -> None:
        if stat.S_ISDIR(status.st_mode):
            target.mkdir()
        elif stat.S_ISLNK(status.st_mode):
            inside = self.folder / source.resolve().relative_to(self._original)
            target.symlink_to(os.path.relpath(inside, target.parent))
        elif target.name != ".git":  # In a worktree or a submodule, that file would lead git to the real repository.
            shutil.copy2(source, target)
