"""Timing a statement."""

from __future__ import annotations

import ast
import contextlib
import gc
import math
import sys
import time
from typing import Any, Callable, Iterator

from .failures import instrumented

Repeat = Callable[..., Any]
"""How `inspect` has its work observed: it is given the call, and returns the first call's result."""
_BATCH_SECONDS = 0.01
"""A batch of calls must last this long, so that the clock's resolution and the loop's start do not count."""
_TOTAL_SECONDS = 0.2
"""Processes differ more than the batches within one do, so timing for longer would gain little."""
_DEFAULT_REPEAT = 7
"""IPython's `%timeit` times this many batches."""


def wait_for(value: Any) -> Any:
    wait = getattr(sys.modules.get("jax"), "block_until_ready", None)
    if wait:
        wait(value)
    return value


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

    def __init__(self, source: str, namespace: dict[str, Any], collects: bool = False) -> None:
        loop: Any = ast.parse("for _bisect_perf_turn in range(_bisect_perf_turns): pass")
        loop.body[0].body = body = ast.parse(source, "<stmt>").body or [ast.Pass()]
        for node in body:
            if isinstance(node, (ast.Expr, ast.Assign, ast.AugAssign)):
                node.value = ast.Call(ast.Name("_bisect_perf_wait", ast.Load()), [node.value], [])
        self._code = compile(instrumented(loop), "<stmt>", "exec")
        self._namespace, self._collects = namespace, collects
        namespace["_bisect_perf_wait"] = wait_for

    def set_up(self, source: str) -> None:
        setup = Statement(source, self._namespace, self._collects)
        setup.time()
        self._collects = setup._collects

    def time(self, turns: int = 1, clock: Callable[[], float] = time.perf_counter) -> float:
        self._namespace["_bisect_perf_turns"] = turns
        with collecting(self._collects):
            started = clock()
            exec(self._code, self._namespace)
            seconds, self._collects = clock() - started, gc.isenabled()
        return seconds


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
    """The median seconds of one turn of some `batches`."""
    return median(seconds) / turns
