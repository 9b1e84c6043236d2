"""Running a command. One that is Python runs in this process, so that it can be paired and explained like a script."""

from __future__ import annotations

import functools
import os
import re
import runpy
import sys
from types import ModuleType
from typing import Any

from . import script
from .events import Events
from .gauges import Repeat

_MISUSE = (2, 126, 127)
"""By convention, these statuses mean that the command did not start its work."""


def _installed(name: str, layers: list[str]) -> str | None:
    return next((path for path in (os.path.join(each, name) for each in layers) if os.path.isfile(path)), None)


def _is_python(path: str) -> bool:
    with open(path, "rb") as file:
        return bool(re.match(rb"#!(.*python|/bin/sh\n'''exec')", file.read(4096)))


def _python(words: list[str], layers: list[str]) -> None:
    """As `python` would, but with the working folder last on the path, so that it cannot shadow the revision."""
    sys.path.append(os.getcwd())
    if words[0] == "-m":
        sys.argv = words[1:]
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    elif words[0] == "-c":
        sys.argv, sys.modules["__main__"] = ["-c", *words[2:]], ModuleType("__main__")
        exec(compile(words[1], "<string>", "exec", dont_inherit=True), vars(sys.modules["__main__"]))
    else:
        # A file of the package itself is not in the working folder, and the revision's own stands for it.
        own = _installed(re.sub("^src/", "", os.path.normpath(words[0])), layers)
        path = os.path.abspath(own if own and not os.path.exists(words[0]) else words[0])
        sys.argv = words
        sys.path.insert(len(sys.path) - 1, os.path.dirname(path))
        script.run_as_main(path)


def _child(words: list[str], may_search: bool) -> None:
    import shutil
    import subprocess

    if not may_search or not shutil.which(words[0]):
        raise ModuleNotFoundError(f"No command named {words[0]!r}", name=words[0])
    if (status := subprocess.run(words).returncode) < 0:
        raise RuntimeError(f"{words[0]} was killed by signal {-status}")
    sys.exit(status)


def _execute(request: dict[str, Any]) -> int:
    """Returns the command's exit status, unless that shows that it did not do its work."""
    program, *arguments = words = request["words"]
    installed = None if os.sep in program else _installed(f"bin/{program}", request["layers"])
    try:
        if program == "python" and (arguments[0][:1] != "-" or (arguments[0] in ("-m", "-c") and arguments[1:])):
            _python(arguments, request["layers"])
        elif installed and _is_python(installed):
            sys.argv = [installed, *arguments]
            script.run_as_main(installed)
        else:
            _child(words, bool(installed) or request["on_path"])
    except SystemExit as stop:
        if stop.code and (not isinstance(stop.code, int) or stop.code in _MISUSE):
            # Ending the process has the tool quote the command's own last words.
            print(stop.code if isinstance(stop.code, str) else "", file=sys.stderr, flush=True)
            os._exit(stop.code if isinstance(stop.code, int) else 1)
        return int(stop.code or 0)
    return 0


def execute(events: Events, request: dict[str, Any]) -> dict[str, float]:
    """A linter or a test runner does all its work and then exits with an error, so that is no crash."""
    if status := _execute(request):
        events.send(event="status", status=status)
    return {}


def run(request: dict[str, Any], events: Events) -> None:
    script.run(request, events, functools.partial(execute, events))


def inspect(request: dict[str, Any], repeat: Repeat) -> None:
    repeat(lambda: _execute(request))
