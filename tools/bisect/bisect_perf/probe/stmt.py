"""Timing `--stmt` after `--setup`: its first execution, then its steady state."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

from .events import Events
from .gauges import Statement, peak_memory, steady_time


def prepare(request: dict[str, Any]) -> Statement:
    namespace: dict[str, Any] = {"__name__": "__main__"}
    sys.path.append(os.getcwd())
    Statement(request["setup"], namespace).time()
    return Statement(request["entry"], namespace)


def run(request: dict[str, Any], events: Events) -> None:
    started = time.perf_counter()
    try:
        statement = prepare(request)
        events.start("first")
        first = statement.time()
        events.value("first", first, "seconds", time.perf_counter() - started)
        events.value("memory", peak_memory(), "bytes", time.perf_counter() - started)
        if "steady" in request["names"] or not request["names"]:
            events.start("steady")
            steady = steady_time(statement.time)
            events.value("steady", steady, "seconds", time.perf_counter() - started)
    except BaseException as error:
        events.failure(None, error)
