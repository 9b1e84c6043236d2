"""One reader/writer lock for the host: builds and downloads share it, and timing holds it alone.

It lies outside the cache, so that searches with different caches still take turns.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def locked(path: str | os.PathLike[str], mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Hold a lock on a file. The system releases it if the process dies."""
    try:
        # Linux refuses O_CREAT on another user's file in /tmp, so an existing file is opened without it.
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW)
        with suppress(PermissionError):
            os.fchmod(descriptor, 0o644)
    try:
        fcntl.flock(descriptor, mode)
        yield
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
