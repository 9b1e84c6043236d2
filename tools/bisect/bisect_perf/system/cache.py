"""The cache folder. An entry is whole or absent, and never changes once it is made."""

import fcntl
import json
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import platformdirs

from bisect_perf.model import digest
from bisect_perf.system.locks import locked

FORMAT = 1  # Raising it starts an empty cache, for a change that old entries cannot follow.
KEPT = "kept"
"""The folder for files that may be a user's only copy. Nothing in it is ever pruned."""
_SEAL = ".complete"  # Written last into an entry. It holds a digest of the files' names and sizes, to show damage.


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{threading.get_native_id()}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _files(folder: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files(entry.path)
            elif entry.name != _SEAL:
                yield entry


def _inventory(folder: Path) -> str:
    start = len(str(folder))
    return digest(sorted((f.path[start:], f.stat(follow_symlinks=False).st_size) for f in _files(str(folder))))


def _sizes(folder: Path) -> dict[int, int]:
    """The size of each file by its inode. A running command may remove files while they are counted."""
    sizes = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                status = os.lstat(os.path.join(parent, name))
                sizes[status.st_ino] = status.st_size
    return sizes


def link_entry(entry: Path, folder: Path) -> None:
    """Give a folder the files of an entry, as hard links where the file system has them."""
    for file in _files(str(entry)):
        target = f"{folder}{file.path.removeprefix(str(entry))}"
        if not os.path.isdir(os.path.dirname(target)):
            os.makedirs(os.path.dirname(target))
        if not os.path.lexists(target):
            try:
                os.link(file.path, target)
            except OSError:
                shutil.copy2(file.path, target)


class Cache:
    def __init__(self, folder: Path | None = None) -> None:
        chosen = folder or os.environ.get("BISECT_PERF_CACHE") or platformdirs.user_cache_dir("bisect-perf")
        self.root = Path(chosen).expanduser().resolve() / f"v{FORMAT}"
        self._checked: set[Path] = set()

    def folder(self, kind: str) -> Path:
        (self.root / kind).mkdir(parents=True, exist_ok=True)
        return self.root / kind

    def in_use(self) -> AbstractContextManager[int]:
        """Nothing is pruned while this lasts. Any number of commands may hold it, and one may hold it twice."""
        return locked(self.folder("locks") / "in-use", fcntl.LOCK_SH)

    def entry(
        self, kind: str, key: str, fill: Callable[[Path], object], trusted: Callable[[Path], bool] = lambda folder: True
    ) -> Path:
        """The folder for `key`, which `fill` makes if it is absent, unfinished, damaged or not `trusted`."""
        path = self.folder(kind) / key
        if path in self._checked:
            return path
        with locked(self.folder("locks") / f"{kind}-{key}"):
            seal = path / _SEAL
            damaged = seal.exists() and seal.read_bytes() != _inventory(path).encode()
            if damaged:  # Installed files are hard links into uv's cache, which shares the damage.
                shutil.rmtree(self.root / "uv", ignore_errors=True)
            if damaged or not seal.exists() or not trusted(path):
                shutil.rmtree(path, ignore_errors=True)
                path.mkdir()
                fill(path)
                write_atomically(seal, _inventory(path))
            os.utime(path)
        self._checked.add(path)
        return path

    def recall(self, kind: str, key: str, max_age: float | None = None) -> Any:
        """What `remember` stored, or None."""
        path = self.folder(kind) / f"{key}.json"
        with suppress(OSError, ValueError):
            if max_age is None or time.time() - path.stat().st_mtime < max_age:
                return json.loads(path.read_bytes())
        return None

    def remember(self, kind: str, key: str, value: Any) -> None:
        write_atomically(self.folder(kind) / f"{key}.json", json.dumps(value))

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder("scratch"), ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def usage(self) -> dict[str, tuple[int, int]]:
        """The entries and bytes of each kind. A file with several links counts once."""
        seen: set[int] = set()
        usage = {}
        for folder in sorted(self.root.glob("*/")):
            sizes = _sizes(folder)
            usage[folder.name] = (len(os.listdir(folder)), sum(sizes[inode] for inode in sizes.keys() - seen))
            seen |= sizes.keys()
        return usage

    def prune(self, older_than: float) -> int | None:
        """Remove the entries that have gone unused for that many seconds, and count them. None if it is in use."""
        with ExitStack() as alone:
            try:
                alone.enter_context(locked(self.folder("locks") / "in-use", fcntl.LOCK_EX | fcntl.LOCK_NB))
            except BlockingIOError:
                return None
            entries = (path for path in self.root.glob("*/*") if path.parent.name not in ("locks", "uv", KEPT))
            unused = [path for path in entries if time.time() - path.stat().st_mtime >= older_than]
            for path in unused:
                if path.is_dir():
                    (path / _SEAL).unlink(missing_ok=True)
                    shutil.rmtree(path)
                else:
                    path.unlink()
            if unused:  # uv's cache links to every installed file, so no space is freed until it goes too.
                shutil.rmtree(self.root / "uv", ignore_errors=True)
            return len(unused)
