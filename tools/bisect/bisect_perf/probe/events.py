"""Reporting to the tool, one line of JSON at a time, so that a killed process loses nothing."""

from __future__ import annotations

import contextlib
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


def refused_bytes(error: BaseException) -> float:
    """If this is a failed allocation of Python, NumPy or XLA, the least memory that the process needed. Else 0."""
    import re

    said = str(error)
    if not isinstance(error, MemoryError) and not re.search(r"RESOURCE_EXHAUSTED|Out of memory", said):
        return 0.0
    if asked := re.search(r"allocat\w+ ([\d.]+) ?([KMGTPE]iB|[Bb])", said):
        return max(peak_memory(), float(asked[1]) * 1024 ** "BKMGTPE".index(asked[2][0].upper()))
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *(each for each in limits if each > 0)])


def _not_found(error: BaseException) -> str | None:
    """The module that an error is about. A library may turn that into an error of its own, which names it."""
    for cause in (error, error.__cause__, error.__context__):
        if isinstance(cause, ModuleNotFoundError) and cause.name and cause.name in str(error):
            return cause.name
    return None


def _absent_imports(source: str) -> list[str]:
    """The top-level modules that some code imports unconditionally, and that cannot be found."""
    import ast
    import importlib.util

    with contextlib.suppress(SyntaxError, ValueError):
        body = ast.parse(source).body
        names = [alias.name for node in body if isinstance(node, ast.Import) for alias in node.names]
        names += [node.module for node in body if isinstance(node, ast.ImportFrom) and node.module and not node.level]
        return [top for top in (name.partition(".")[0] for name in names) if not importlib.util.find_spec(top)]
    return []


class Events:
    def __init__(self, request: dict[str, Any]) -> None:
        self._request = request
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
        import linecache
        import traceback

        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_OURS)]
        # The error's type and message make the last line, which is all that a list of failures shows.
        parts = traceback.format_exception_only(type(error), error)
        place = next((n for n, part in enumerate(parts) if not part.startswith(" ")), 0)
        text = "".join([*traceback.format_list(frames[-4:]), *parts[:place], " ".join(parts[place].split())])
        files, missing = [frame.filename for frame in frames], []
        if module := _not_found(error):
            own = (file for file in files if file.startswith(self._request.get("root", os.devnull)))
            sources = [self._request.get("setup", ""), *("".join(linecache.getlines(file)) for file in own)]
            missing = [module, *(each for source in sources for each in _absent_imports(source))]
        facts = {"type": type(error).__name__, "files": files, "missing": missing, "refused": refused_bytes(error)}
        self.send(event="failure", name=name, text=text, **facts)
