"""Running a reproducer as `python script.py` would. The tool reads what it prints."""

from __future__ import annotations

import ast
import os
import sys
from types import ModuleType
from typing import Any, Callable

from .events import Events, peak_memory
from .failures import instrumented
from .gauges import Repeat
from .guard import guard
from .turns import Turns, Usage, own_clock

_FOREIGN = "\x1b[10m"
"""Marks the lines that installed code prints. To a terminal it means "use the default font"."""
_STANDARD = (os.path.dirname(os.__file__) + os.sep, "<frozen ")


def _mark_foreign_output(stream: Any, installed: tuple[str, ...]) -> None:
    """A line that a package begins to print must not be taken for one of the script's."""
    plain = stream.write

    def write(text: str) -> int:
        frame: Any = sys._getframe(1)
        while frame.f_back and frame.f_code.co_filename.startswith(_STANDARD):  # Such as `logging`.
            frame = frame.f_back
        foreign = isinstance(text, str) and frame.f_code.co_filename.startswith(installed)
        plain(_FOREIGN + text.replace("\n", _FOREIGN + "\n") if foreign else text)
        return len(text)

    stream.write = write


def run_as_main(path: str) -> None:
    with open(path, "rb") as file:
        source = file.read()
    code = compile(instrumented(ast.parse(source, path)), path, "exec", dont_inherit=True)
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
    for stream in (sys.stdout, sys.stderr):
        _mark_foreign_output(stream, guard.installed if guard else ())
    turns = Turns(request, events)
    clock = turns.clock("wall")
    turns.wait_for_turn("wall")
    events.start("wall")
    usage, started = Usage.now(), clock()
    try:
        timings = execute(request)
        wall = clock() - started
        allows = "one core" if turns.suits_one_core("wall", usage.since()) and not timings else "in turn"
        events.value("wall", wall, "seconds", wall, allows=allows, own_clock=clock is own_clock)
        events.value("memory", peak_memory(), "bytes", wall)
        for label, seconds in timings.items():
            events.value("%" + label, seconds, "seconds", wall)
    except BaseException as error:
        events.failure(None, error)


def inspect(request: dict[str, Any], repeat: Repeat) -> None:
    repeat(lambda: execute(request))
