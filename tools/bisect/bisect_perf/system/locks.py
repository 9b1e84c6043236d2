"""One reader/writer lock for the host: builds and downloads share it, and timing holds it alone.

It lies outside the cache, so that searches with different caches still take turns.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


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
def host(*, alone: bool) -> Iterator[None]:
    """Hold the host's lock, which is not re-entrant. The queue keeps a stream of builds from starving a timing."""
    path = os.environ.get("BISECT_PERF_LOCK", "/tmp/bisect-perf.lock")
    with ExitStack() as held:
        with locked(f"{path}.queue"):
            held.enter_context(locked(path, fcntl.LOCK_EX if alone else fcntl.LOCK_SH))
        yield
