"""One reader/writer lock for the host: builds and downloads share it, and timing holds it alone.

It lies outside the cache, so that searches with different caches still take turns.
"""

import fcntl
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

_POLL_SECONDS = 0.02
_WORTH_TELLING = 3.0  # Seconds. Another search's builds and quick runs come and go sooner.
_waiters: list[Callable[[str], None]] = []


def _open(path: str | os.PathLike[str]) -> int:
    """Open a lock file for writing, without which NFS grants no exclusive lock."""
    # Linux refuses a plain O_CREAT on another user's file in /tmp, so creating is a step of its own.
    with suppress(FileExistsError):
        created = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
        with suppress(PermissionError):
            os.fchmod(created, 0o666)  # Other users must be able to open it for writing too. It stays empty.
        return created
    try:
        return os.open(path, os.O_RDWR)
    except PermissionError:  # Another user's earlier release made it. On a local disk, reading is enough.
        return os.open(path, os.O_RDONLY)


@contextmanager
def locked(path: str | os.PathLike[str], mode: int = fcntl.LOCK_EX) -> Iterator[int]:
    """Hold a lock on a file, and give its descriptor. The system releases the lock if the process dies."""
    descriptor = _open(path)
    try:
        try:
            fcntl.flock(descriptor, mode)
        except OSError as error:
            raise OSError(error.errno, f"Cannot lock ({error.strerror})", os.fspath(path)) from None
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def while_waiting(tell: Callable[[str], None]) -> Iterator[None]:
    """Have `tell` called again and again with whoever keeps us waiting for the host. It may raise, to give up."""
    _waiters.append(tell)
    try:
        yield
    finally:
        _waiters.remove(tell)


def _holder(path: str) -> str | None:
    """Who holds a lock, if that is not this process. Only Linux tells."""
    with suppress(OSError, psutil.Error):
        pattern = rf"^\d+: FLOCK +\w+ +\w+ +(\d+) +\w+:\w+:{os.stat(path).st_ino} "
        holders = {*map(int, re.findall(pattern, Path("/proc/locks").read_text(), re.MULTILINE))}
        for pid in sorted(holders - {os.getpid(), 0}):
            return f"process {pid} of {psutil.Process(pid).username()}"
        if os.getpid() in holders:
            return None
    return "another process"


def _await(stack: ExitStack, path: str, mode: int, host_path: str) -> None:
    since = time.monotonic()
    while _waiters:
        with suppress(BlockingIOError):
            stack.enter_context(locked(path, mode | fcntl.LOCK_NB))
            return
        time.sleep(_POLL_SECONDS)
        if time.monotonic() - since > _WORTH_TELLING and (holder := _holder(host_path)):
            time.sleep(10 * _POLL_SECONDS)
            for tell in _waiters[-1:]:
                tell(f"waiting for another search on this machine, since {holder} holds {host_path}")
    stack.enter_context(locked(path, mode))


@contextmanager
def host(*, alone: bool) -> Iterator[None]:
    """Hold the host's lock, which is not re-entrant. The queue keeps a stream of builds from starving a timing."""
    path = os.environ.get("BISECT_PERF_LOCK", "/tmp/bisect-perf.lock")
    with ExitStack() as held:
        with ExitStack() as in_the_queue:
            _await(in_the_queue, f"{path}.queue", fcntl.LOCK_EX, path)
            _await(held, path, fcntl.LOCK_EX if alone else fcntl.LOCK_SH, path)
        yield
