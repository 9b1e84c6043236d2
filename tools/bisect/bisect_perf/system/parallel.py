"""Doing cached work side by side."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from bisect_perf.errors import BisectPerfError

T = TypeVar("T")
R = TypeVar("R")


def map_in_threads(function: Callable[[T], R], items: Sequence[T], threads: int = 3) -> list[R]:
    """Map a function that caches its results, while other threads fill that cache from the far end.

    Unlike a pool's, these threads do not hold up Ctrl-C, and an error is raised by the calling thread alone.
    """
    waiting = list(dict.fromkeys(items))[1:]

    def work_ahead() -> None:
        with suppress(BisectPerfError, OSError, IndexError):
            while True:
                function(waiting.pop())

    for _ in range(min(threads, len(waiting))):
        threading.Thread(target=work_ahead, daemon=True).start()
    try:
        return [*map(function, items)]
    finally:
        waiting.clear()
