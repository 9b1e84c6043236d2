"""Reporting to the tool, one line of JSON at a time, so that a killed process loses nothing."""

from __future__ import annotations

import json
import os
import resource
import sys
import time
from typing import Any

_OURS = (os.path.dirname(__file__), "<frozen ", os.path.join(os.path.dirname(os.__file__), "runpy.py"))


def peak_memory() -> float:
    """The peak resident size in bytes. On Linux, `ru_maxrss` would include the peak of our parent process."""
    try:
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
    except (OSError, StopIteration):
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def peak_with_children() -> float:
    """The peak of this process or of the largest child that it has waited for, which may have done the work."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return max(peak_memory(), children)


class Events:
    def __init__(self, request: dict[str, Any]) -> None:
        self.path, self._modules, self._home = request["events"], request["modules"], request["revision"]

    def send(self, **event: Any) -> None:
        with open(self.path, "a", encoding="utf-8") as file:
            file.write(json.dumps(event) + "\n")

    def start(self, name: str, unit: str = "seconds", **more: int) -> None:
        self.send(event="start", name=name, unit=unit, moment=time.time(), **more)

    def value(self, name: str, value: float, unit: str, seconds: float, **facts: Any) -> None:
        # The check goes by file path, since a commit often claims the version of the release before it.
        files = [getattr(sys.modules[module], "__file__", None) for module in self._modules if module in sys.modules]
        for file in files:
            if file and not os.path.realpath(file).startswith(self._home + os.sep):
                raise ImportError(f"{file} was imported in place of the revision under test")
        self.send(event="value", name=name, value=value, unit=unit, seconds=seconds, peak=peak_memory(), **facts)

    def failure(self, name: str | None, error: BaseException) -> None:
        """With no name, everything that the process still owes has failed."""
        import traceback

        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_OURS)]
        text = "".join(traceback.format_list(frames[-4:]) + traceback.format_exception_only(type(error), error))
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        self.send(event="failure", name=name, text=text, files=[frame.filename for frame in frames], missing=missing)
