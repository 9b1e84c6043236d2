"""Saying when an asv timing benchmark is inside its timed calls, so that a timeout bounds those and nothing else.

The tool takes the time since the last `start` event as the bound, and divides it by the event's `calls`.
"""

from __future__ import annotations

import json
import textwrap
import time
import timeit
from types import SimpleNamespace
from typing import Any

from .events import Events

UNTIMED = ""
"""The unit of a `start` event after which the process does something that is not the benchmark's cost."""
WALL_CLOCKS = (time.perf_counter, time.monotonic, time.time)
_QUICK_SECONDS, _QUICK_ANNOUNCED = 1e-4, 100
"""Writing an event disturbs a very quick call after it. So after this many such calls in a row, none is announced."""
_START_IN_CHILD = """
with open(__import__('os').environ['BISECT_PERF_EVENTS'], 'a') as _bisect_perf_file:
    print(__import__('os').environ['BISECT_PERF_START'], __import__('time').time(), '}', file=_bisect_perf_file)
"""
"""The end of a `timeraw_` benchmark's setup. It must import nothing new, since an import may be what is timed."""


class _Announcer:
    def __init__(self, benchmark: Any, name: str, events: Events) -> None:
        self._benchmark, self._name, self._events = benchmark, name, events
        self._redo_setup, self._benchmark_timing = benchmark.redo_setup, benchmark.benchmark_timing
        self._calls, self._quick, self._announced = 1, 0, False
        self._started: float | None = None

    def _start_event(self) -> dict[str, Any]:
        return {"event": "start", "name": self._name, "unit": "seconds", "calls": self._calls}

    def _end(self) -> None:
        if self._started is not None:
            self._quick = self._quick + 1 if time.perf_counter() - self._started < _QUICK_SECONDS else 0
            self._started = None
            if self._announced:
                self._events.start(self._name, UNTIMED)

    def redo_setup(self) -> None:
        """asv_runner calls this just before it starts its clock."""
        self._end()
        self._redo_setup()
        self._announced = self._quick < _QUICK_ANNOUNCED and self._benchmark.timer in WALL_CLOCKS
        if self._announced:
            self._events.send(**self._start_event(), moment=time.time())
        self._started = time.perf_counter()

    def _announce_in_child(self, timer: Any) -> None:
        code = timer.func

        def announcing() -> tuple[str, str]:
            stmt, setup = (given, "") if isinstance(given := code(), str) else given
            start = json.dumps(self._start_event())[:-1] + ', "moment":'
            timer.env = {**(timer.env or {}), "BISECT_PERF_EVENTS": self._events.path, "BISECT_PERF_START": start}
            self._announced, self._started = True, time.perf_counter()
            return stmt, textwrap.dedent(setup) + _START_IN_CHILD

        timer.func = announcing

    def benchmark_timing(self, timer: Any, *arguments: Any, **options: Any) -> Any:
        in_child = hasattr(timer, "subprocess_tmpl")
        if in_child:
            self._announce_in_child(timer)

        def batch(number: int) -> Any:
            # asv_runner's third timer redoes the setup before each call, so each is announced alone.
            self._calls = number if in_child or isinstance(timer, timeit.Timer) else 1
            seconds = timer.timeit(number)
            self._end()
            return seconds

        return self._benchmark_timing(SimpleNamespace(timeit=batch), *arguments, **options)


def announce_calls(benchmark: Any, name: str, events: Events) -> None:
    announcer = _Announcer(benchmark, name, events)
    benchmark.redo_setup, benchmark.benchmark_timing = announcer.redo_setup, announcer.benchmark_timing
