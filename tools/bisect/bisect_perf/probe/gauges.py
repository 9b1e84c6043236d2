"""Timing a statement."""

from __future__ import annotations

import ast
import collections
import contextlib
import gc
import math
import sys
import time
from typing import Any, Callable, Iterator, TypeVar

T = TypeVar("T")
Repeat = Callable[..., Any]
"""How `inspect` has its work observed: it is given the call, and returns the first call's result."""
_BATCH_SECONDS = 0.01
"""A batch of calls must last this long, so that the clock's resolution and the loop's start do not count."""
_TOTAL_SECONDS = 0.5
"""Processes differ more than the batches within one do, but a cost that only some calls pay needs time to show."""
_DEFAULT_REPEAT = 7
"""IPython's `%timeit` times this many batches."""


def _wait_for_jax() -> None:
    """Wait for every array that is still being computed. Asking for them must not be what starts a backend."""
    if getattr(sys.modules.get("jax._src.xla_bridge"), "_backends", True):
        for array in getattr(sys.modules.get("jax"), "live_arrays", list)():
            array.block_until_ready()


@contextlib.contextmanager
def stopwatch(clock: Callable[[], float] = time.perf_counter) -> Iterator[list[float]]:
    """Time a block and the work that it leaves pending in JAX. The list gets the seconds when the block ends.

    Going through JAX's arrays takes time of its own, so that is done twice, and only what the first adds counts.
    """
    seconds: list[float] = []
    _wait_for_jax()
    started = clock()
    yield seconds
    returned = clock()
    _wait_for_jax()
    ready = clock()
    _wait_for_jax()
    first, second = ready - returned, clock() - ready
    seconds.append(returned - started + (first - second if first > 2 * second and "jax" in sys.modules else 0.0))


def clocked(call: Callable[[], T], clock: Callable[[], float] = time.perf_counter) -> tuple[T, float]:
    """What a call returns, and its seconds."""
    with stopwatch(clock) as seconds:
        result = call()
    return result, seconds[0]


@contextlib.contextmanager
def collecting(enabled: bool) -> Iterator[None]:
    """Turn the garbage collector on or off for a while."""
    before = gc.isenabled()
    (gc.enable if enabled else gc.disable)()
    try:
        yield
    finally:
        (gc.enable if before else gc.disable)()


class Statement:
    """Code that runs in a namespace, and waits for the JAX results that it computes.

    As in `timeit`, the garbage collector is off while it runs, unless its setup has called `gc.enable()`.
    """

    def __init__(self, source: str, namespace: dict[str, Any], collects: bool = False, name: str = "<stmt>") -> None:
        loop: Any = ast.parse("for _bisect_perf_turn in range(_bisect_perf_turns): pass").body[0]
        loop.body = ast.parse(source, name).body or loop.body
        # As at a prompt, each expression's value goes to `sys.displayhook`. An array must be alive to be waited for.
        self._code = compile(ast.Interactive([loop]), name, "single")
        self._expressions = sum(isinstance(node, ast.Expr) for node in ast.walk(loop))
        self._namespace, self._collects = namespace, collects

    def set_up(self, source: str) -> None:
        setup = Statement(source, self._namespace, self._collects, "<setup>")
        setup.time()
        self._collects = setup._collects

    def time(self, turns: int = 1, clock: Callable[[], float] = time.perf_counter) -> float:
        self._namespace["_bisect_perf_turns"] = turns
        values: collections.deque[object] = collections.deque(maxlen=self._expressions)
        usual, sys.displayhook = sys.displayhook, values.append
        try:
            with collecting(self._collects):
                with stopwatch(clock) as seconds:
                    exec(self._code, self._namespace)
                self._collects = gc.isenabled()
        finally:
            sys.displayhook = usual
        return seconds[0]


def batches(timed: Callable[[int], float], number: int = 0, repeat: int = 0) -> tuple[int, list[float]]:
    """The turns in a batch, and the seconds of each batch. `timed` runs that many turns.

    `number` and `repeat` mean what they do in `timeit`, and are chosen here where they are 0.
    """
    turns = number or 1
    while (seconds := timed(turns)) < _BATCH_SECONDS and not number:
        turns *= 4
    taken, most = [seconds], repeat or (_DEFAULT_REPEAT if number else math.inf)
    while len(taken) < most and (repeat or sum(taken) < (1 if len(taken) < 3 else _TOTAL_SECONDS)):
        taken.append(timed(turns))
    return turns, taken


def median(values: list[float]) -> float:
    """Importing `statistics` would load modules whose import a reproducer may mean to time."""
    return sorted(values)[len(values) // 2]


def steady_time(turns: int, seconds: list[float]) -> float:
    """The mean seconds of one turn of some `batches`. A median would hide a flush that every hundredth call makes."""
    return sum(seconds) / len(seconds) / turns
