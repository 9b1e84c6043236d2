"""Running a reproducer as `python script.py` would. The tool reads what it prints."""

from __future__ import annotations

import builtins
import contextlib
import os
import runpy
import sys
import time
from types import SimpleNamespace
from typing import Any, Iterator

from .events import Events
from .gauges import Repeat, Statement, peak_memory, steady_time


def _provide_magics(timings: dict[str, float]) -> None:
    """The functions that a notebook's `%timeit` and `%time` were turned into."""

    def record(label: str, seconds: float) -> None:
        repeats = sum(name == label or name.startswith(label + " #") for name in timings)
        timings[f"{label} #{repeats + 1}" if repeats else label] = seconds

    def timeit(label: str, stmt: str, setup: str, outer: dict[str, Any], inner: dict[str, Any]) -> SimpleNamespace:
        namespace = {**outer, **inner}
        exec(setup, namespace)
        statement = Statement(stmt, namespace)
        statement.time()
        seconds = steady_time(statement.time)
        record(label, seconds)
        return SimpleNamespace(average=seconds, best=seconds, worst=seconds, stdev=0.0)

    @contextlib.contextmanager
    def time_once(label: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        record(label, time.perf_counter() - started)

    vars(builtins).update(__bisect_perf_timeit__=timeit, __bisect_perf_time__=time_once)


def execute(request: dict[str, Any]) -> dict[str, float]:
    """Run the script, and return the timings of its magics."""
    timings: dict[str, float] = {}
    _provide_magics(timings)
    sys.argv = [request["entry"], *request["arguments"]]
    sys.path.append(os.getcwd())  # Last, so that a checkout beside the script cannot shadow the revision.
    try:
        runpy.run_path(os.path.abspath(request["entry"]), run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
    return timings


def run(request: dict[str, Any], events: Events) -> None:
    events.start("wall")
    started = time.perf_counter()
    try:
        timings = execute(request)
        wall = time.perf_counter() - started
        events.value("wall", wall, "seconds", wall)
        events.value("memory", peak_memory(), "bytes", wall)
        for label, seconds in timings.items():
            events.value("%" + label, seconds, "seconds", wall)
    except BaseException as error:
        events.failure(None, error)


def inspect(request: dict[str, Any], repeat: Repeat) -> None:
    repeat(lambda: execute(request))
