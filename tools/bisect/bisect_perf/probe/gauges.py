"""Timing a statement, and reading this process's peak memory."""

from __future__ import annotations

import ast
import sys
import time
from typing import Any, Callable

Repeat = Callable[..., Any]
"""How `inspect` has its work observed: it is given the call, and returns the first call's result."""
_BATCH_SECONDS = 0.01
"""A batch of calls must last this long, so that the clock's resolution and the loop's start do not count."""
_TOTAL_SECONDS = 0.2
"""Processes differ more than the batches within one do, so timing for longer would gain little."""


def peak_memory() -> float:
    """The peak resident size in bytes. On Linux, `ru_maxrss` would include the peak of our parent process."""
    try:
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
    except (OSError, StopIteration):
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _wait(value: Any) -> Any:
    wait = getattr(sys.modules.get("jax"), "block_until_ready", None)
    if wait:
        wait(value)
    return value


class Statement:
    """Code that runs in a namespace, and waits for the JAX results that it computes."""

    def __init__(self, source: str, namespace: dict[str, Any]) -> None:
        loop: Any = ast.parse("for _bisect_perf_turn in range(_bisect_perf_turns): pass")
        loop.body[0].body = body = ast.parse(source, "<stmt>").body or [ast.Pass()]
        for node in body:
            if isinstance(node, (ast.Expr, ast.Assign, ast.AugAssign)):
                node.value = ast.Call(ast.Name("_bisect_perf_wait", ast.Load()), [node.value], [])
        self._code = compile(ast.fix_missing_locations(loop), "<stmt>", "exec")
        self._namespace = namespace
        namespace["_bisect_perf_wait"] = _wait

    def time(self, turns: int = 1, clock: Callable[[], float] = time.perf_counter) -> float:
        self._namespace["_bisect_perf_turns"] = turns
        started = clock()
        exec(self._code, self._namespace)
        return clock() - started


def steady_time(timed: Callable[[int], float]) -> float:
    """The median seconds of one turn, over batches long enough to time. `timed` runs that many turns."""
    turns = 1
    while (seconds := timed(turns)) < _BATCH_SECONDS:
        turns *= 4
    batches = [seconds]
    while sum(batches) < _TOTAL_SECONDS or (len(batches) < 3 and sum(batches) < 1):
        batches.append(timed(turns))
    return sorted(batches)[len(batches) // 2] / turns
