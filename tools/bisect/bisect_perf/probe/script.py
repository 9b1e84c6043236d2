"""Running a reproducer as `python script.py` would. The tool reads what it prints."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Any, Callable

from .events import Events, peak_with_children
from .gauges import Repeat, clocked
from .turns import ONE_THREAD, Turns, Usage, own_clock


def run_as_main(path: str) -> None:
    with open(path, "rb") as file:
        source = file.read()
    code = compile(source, path, "exec", dont_inherit=True)
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = path
    exec(code, vars(main))


def execute(request: dict[str, Any]) -> dict[str, float]:
    """Run the script. Unlike a notebook, it has no magics whose timings it could return."""
    sys.argv = [request["entry"], *request["arguments"]]
    sys.path.append(os.getcwd())  # Last, so that a checkout beside the script cannot shadow the revision.
    try:
        run_as_main(os.path.abspath(request["entry"]))
    except SystemExit as stop:
        if stop.code:
            raise
    return {}


def run(request: dict[str, Any], events: Events, execute: Callable[..., dict[str, float]] = execute) -> None:
    turns = Turns(request, events)
    clock = turns.clock("wall")
    turns.wait_for_turn("wall")
    events.start("wall")
    usage = Usage.now()
    try:
        timings, wall = clocked(lambda: execute(request), clock)
        work = ONE_THREAD if turns.is_one_thread("wall", usage.since()) and not timings else "other"
        events.value("wall", wall, "seconds", wall, work=work, own_clock=clock is own_clock)
        events.value("memory", peak_with_children(), "bytes", wall)
        for label, seconds in timings.items():
            events.value("%" + label, seconds, "seconds", wall)
    except BaseException as error:
        events.failure(None, error)


def inspect(request: dict[str, Any], repeat: Repeat) -> None:
    repeat(lambda: execute(request))
