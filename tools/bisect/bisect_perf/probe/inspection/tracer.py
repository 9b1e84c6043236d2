"""Recording which functions of the revision run, and what they return to the reproducer."""

from __future__ import annotations

import collections
import contextlib
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any, Iterator

from ..guard import guard
from . import outputs
from .recorder import Recorder

_MOST_RETURNS = 3  # Of each function. A reproducer may call one in a loop whose length depends on the clock.
_NOT_THE_REPRODUCER = (os.path.dirname(os.__file__) + os.sep, "<frozen ", *(guard.installed if guard else ()))


class Tracer(Recorder):
    def __init__(self, request: dict[str, Any]) -> None:
        super().__init__(request)
        self._home = request["revision"] + os.sep
        self._entered: dict[int, CodeType] = {}
        self._calls: collections.Counter[str] = collections.Counter()
        self._returned: dict[str, Any] = {}

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        """Hear of the calls outside the revision. Inside it there may be many millions, so those do the least."""
        code, caller, entered = frame.f_code, frame.f_back, self._entered
        if not code.co_filename.startswith(self._home):
            return None
        is_own = caller and not caller.f_code.co_filename.startswith(_NOT_THE_REPRODUCER)
        self._calls[code.co_name] += bool(is_own)
        number = self._calls[code.co_name]

        def on_inner_call(frame: FrameType, event: str, argument: Any) -> None:
            code = frame.f_code
            entered[id(code)] = code

        def on_return(frame: FrameType, event: str, value: Any) -> Any:
            if event == "return":
                sys.settrace(self._on_call)
                if is_own and number <= _MOST_RETURNS:
                    self._returned[f"call {number} of {code.co_name}"] = outputs.describe(value)
            return on_return

        entered[id(code)], frame.f_trace_lines = code, False
        sys.settrace(on_inner_call)
        return on_return

    @contextlib.contextmanager
    def window(self, name: str) -> Iterator[None]:
        yield

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)
        try:
            with super().recording():
                yield
        finally:
            sys.settrace(None)

    def summary(self) -> dict[str, Any]:
        own = (code for code in list(self._entered.values()) if code.co_filename.startswith(self._home))
        entered = [(code.co_filename, 0 if code.co_name == "<module>" else code.co_firstlineno) for code in own]
        return {"entered": entered, "returned": self._returned}
