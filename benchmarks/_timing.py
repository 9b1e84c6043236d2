"""Time one call, or many."""

from __future__ import annotations

import gc
import statistics
import time
from typing import Callable, NamedTuple, TypeVar

T = TypeVar("T")
Clock = Callable[[], float]

WINDOW = 0.15
MIN_CALLS = 3
SLOW_CALL = 1.0


class Reading(NamedTuple):
    """A value, and the number of calls behind it."""

    value: float
    number: int = 1


def once(call: Callable[[], T], clock: Clock = time.perf_counter) -> tuple[T, Reading]:
    """Time work that cannot be repeated, without charging it for earlier garbage."""
    gc.collect()
    start = clock()
    result = call()
    return result, Reading(clock() - start)


def repeatedly(call: Callable[[], object], clock: Clock = time.perf_counter) -> Reading:
    """The median time of a first call and of those that fill `WINDOW` seconds after it.

    The median of `MIN_CALLS` or more discards a cold first call. A slow call is made only once.
    """

    def duration() -> float:
        start = clock()
        call()
        return clock() - start

    durations = [duration()]
    if durations[0] <= SLOW_CALL:
        deadline = clock() + WINDOW
        while len(durations) < MIN_CALLS or clock() < deadline:
            durations.append(duration())
    return Reading(statistics.median(durations), len(durations))
