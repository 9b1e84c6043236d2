"""Running the script that `workloads.magics` makes of a notebook, with the names that Jupyter provides."""

from __future__ import annotations

import ast
import builtins
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any

from . import script
from .events import Events
from .gauges import Repeat
from .shell import Shell

_DISPLAY_MODULES = ("IPython", "IPython.display", "IPython.core.display", "IPython.core.interactiveshell")
_ONLY_FOR_SHOW = "Audio Code HTML IFrame Image JSON Javascript Latex Markdown Math SVG Video clear_output"


def _display(*objects: Any, **options: Any) -> None:
    for each in objects:
        print(repr(each))


class _Unseen:
    """What Jupyter would draw."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass


def _builtins(shell: Shell) -> dict[str, Any]:
    """Only the notebook's own code has these. A library that found an IPython would expect the whole of it."""
    stand_in = ModuleType("IPython")
    offered = dict.fromkeys([*_ONLY_FOR_SHOW.split(), "InteractiveShell"], _Unseen)
    vars(stand_in).update(offered, get_ipython=lambda: shell, display=_display)
    package = ModuleType("IPython")
    vars(package).update(get_ipython=stand_in.get_ipython, display=stand_in)

    def import_(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if name in _DISPLAY_MODULES and not importlib.util.find_spec("IPython"):
            return stand_in if fromlist and name != "IPython" else package
        return builtins.__import__(name, globals, locals, fromlist, level)

    return {
        **vars(builtins),
        "__import__": import_,
        "__bisect_perf_timeit__": shell.timeit,
        "__bisect_perf_time__": shell.time,
        "get_ipython": stand_in.get_ipython,
    }


def execute(request: dict[str, Any], repeat: Repeat | None = None) -> dict[str, float]:
    """Run the notebook, and return the timings of its magics. `repeat` watches the request's `%timeit`."""
    path, main = os.path.abspath(request["entry"]), ModuleType("__main__")
    shell = Shell(vars(main), {request["timeit"]: repeat} if repeat else {})
    vars(builtins)["display"] = _display
    vars(main).update(__file__=path, __builtins__=_builtins(shell))
    sys.argv = [request["entry"], *request["arguments"]]
    sys.path += [os.getcwd(), ""]  # Last, so that a checkout cannot shadow the revision. The second follows `%cd`.
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    sys.modules["__main__"] = main  # pickle looks for the notebook's classes there.
    try:
        if awaitable := eval(code, vars(main)):
            import asyncio

            asyncio.run(awaitable)  # As in Jupyter, all cells share one running loop.
    except SystemExit as stop:
        if stop.code:
            raise
    return shell.timings


def run(request: dict[str, Any], events: Events) -> None:
    script.run(request, events, execute)


def inspect(request: dict[str, Any], repeat: Repeat) -> None:
    if request["timeit"] and request["steady"]:
        execute(request, repeat)
    else:
        repeat(lambda: execute(request))
