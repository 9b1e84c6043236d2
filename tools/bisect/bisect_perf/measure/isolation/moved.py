"""Saving the files that a process moves into its working folder from elsewhere, which would vanish with that folder.

Nothing watches a process, so such a file is known afterwards, by being older than the process. A file that was copied
with its times, as by `tar` or `cp -p`, is old too. But a copy turns up again in the next run, and a move cannot. So an
old file is held until then. If it does not turn up, it goes where the process put it, as it would from a shell.

A file that was moved in and then edited looks new. Python is stopped before such a move, but another program is not.
So where the first run starts one, its new files are held too. Those that no later run makes again stay in the cache.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import NamedTuple


class Arrival(NamedTuple):
    """A file that a process left at `path`, and the place that it would have had from a shell."""

    path: Path
    place: Path


class _Held(NamedTuple):
    file: Arrival
    run: Hashable


class MovedFiles:
    """Files are held under `folder`, which is never pruned."""

    def __init__(self, folder: Callable[[], Path], tell: Callable[[str], None]) -> None:
        self._folder, self._tell = folder, tell
        self._held: dict[tuple[str, int, int], _Held] = {}
        self._copied: set[str] = set()
        self._store: Path | None = None
        self._first_outputs: dict[Path, Path] | None = None

    @property
    def is_in_doubt(self) -> bool:
        return bool(self._held)

    def _hold(self, file: Arrival) -> Path:
        self._store = self._store or Path(tempfile.mkdtemp(dir=self._folder()))
        return Path(shutil.move(file.path, Path(tempfile.mkdtemp(dir=self._store), file.path.name)))

    def review_new(self, files: Iterable[Arrival], started_programs: bool) -> None:
        """A much smaller file is not the same one made again, but may be the edit without the file."""
        if self._first_outputs is None:
            self._first_outputs = {file.place: self._hold(file) for file in files if started_programs}
            return
        for file in files:
            if (held := self._first_outputs.get(file.place)) and 2 * file.path.stat().st_size >= held.stat().st_size:
                shutil.rmtree(self._first_outputs.pop(file.place).parent)

    def review(self, old_files: Iterable[Arrival], run: Hashable, ended_by_itself: bool) -> bool:
        """Take what a process left. Equal `run`s do the same work. Returns whether a file went to the user's folder."""
        earlier = dict(self._held)
        for file in (file for file in old_files if file.path.name not in self._copied):
            status = file.path.stat()
            key = (file.path.name, status.st_size, status.st_mtime_ns)
            if key in earlier:
                self._copied.add(file.path.name)
            elif key not in self._held:
                self._held[key] = _Held(file._replace(path=self._hold(file)), run)
        delivered = False
        for key, (file, first_run) in list(self._held.items()):
            if file.path.name in self._copied:
                shutil.rmtree(self._held.pop(key).file.path.parent)
            elif key in earlier and first_run == run and ended_by_itself:
                delivered |= self._deliver(self._held.pop(key).file)
        return delivered

    def _deliver(self, file: Arrival) -> bool:
        if os.path.lexists(file.place):
            self._tell(f"The reproducer moved a file onto {file.place}. Yours is unchanged, and that is {file.path}.")
            return False
        file.place.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file.path, file.place)
        file.path.parent.rmdir()
        self._tell(f"The reproducer moved a file to {file.place}, where it stays.")
        return True

    def close(self) -> None:
        if self._held or self._first_outputs:
            self._tell(
                f"Files that only one run left are kept under {self._store}, in case it moved them from elsewhere."
            )
        elif self._store and not any(self._store.iterdir()):
            self._store.rmdir()
        self._held, self._first_outputs, self._store = {}, {}, None
