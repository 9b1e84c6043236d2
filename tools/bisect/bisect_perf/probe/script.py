"""Running a reproducer as `python script.py` would. The tool reads what it prints."""

from __future__ import annotations

import os
import runpy
import sys
import time
from typing import Any, Callable

from .events import Events
from .gauges import Repeat, peak_memory


def execute(request: dict[str, Any]) -> dict[str, float]:
    """Run the script. Unlike a notebook, it has no magics whose timings it could return."""
    sys.argv = [request["entry"], *request["arguments"]]
    sys.path.append(os.getcwd())  # Last, so that a checkout beside the script cannot shadow the revision.
    try:
        runpy.run_path(os.path.abspath(request["entry"]), run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
    return {}


def run(request: dict[str, Any], events: Events, execute: Callable[..., dict[str, float]] = execute) -> None:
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
