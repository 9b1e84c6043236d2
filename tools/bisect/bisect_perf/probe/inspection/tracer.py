"""Recording which functions of the revision run, and what the reproducer gets from them.

That is what they return or yield to it, what becomes of its arguments, and the files that are written.
"""

from __future__ import annotations

import collections
import contextlib
import hashlib
import inspect
import os
import sys
import threading
from types import CodeType, FrameType, GeneratorType
from typing import Any, Iterator

from .outputs import SCALARS, Describer, Leaf, Summary, unread
from .recorder import Recorder

_MOST_CALLS = 3  # The later calls of each function share one output.
_MOST_FILE_BYTES = 2**30  # Hashing this much takes a few seconds.
_THROUGH_A_DEPENDENCY = [{**unread("call"), "kind": "traced", "whole": True}]  # As with `jax.jit(package.f)(x)`.
_STARTING = ("os.fork", "os.posix_spawn", "os.system", "subprocess.Popen")


class Tracer(Recorder):
    def __init__(self, request: dict[str, Any]) -> None:
        super().__init__(request)
        self._home = request["revision"] + os.sep
        self._installed = tuple(os.path.join(folder, "") for folder in (self._home, *request.get("layers", ())))
        self._entered: dict[int, CodeType] = {}
        self._calls: collections.Counter[str] = collections.Counter()
        self._describer = Describer()
        self._outputs: dict[str, list[Leaf]] = {}
        self._later: dict[str, Summary] = collections.defaultdict(Summary)
        self._latest: dict[str, str] = {}
        self._arguments: dict[int, tuple[str, int, Any, list[Leaf]]] = {}
        self._written: dict[str, None] = {}
        self._ours = os.path.dirname(request["events"])

    def _keep(self, name: str, call: int, leaves: list[Leaf]) -> None:
        if call <= _MOST_CALLS:
            self._outputs[f"{name}, call {call}"] = leaves
        elif self._latest.get(name) != repr(leaves):  # A repeat counts once, since the clock may end a timing loop.
            self._latest[name] = repr(leaves)
            for leaf in leaves:
                self._later[name].add(leaf)

    def _note_arguments(self, frame: FrameType, call: int) -> None:
        """Each is described when it is first given, and again at the end."""
        names, many, named, values = inspect.getargvalues(frame)
        given = {name: values.get(name) for name in names}
        given.update(enumerate(values[many]) if many else ())  # type: ignore[arg-type]
        given.update(values[named] if named else ())
        for name, value in given.items():
            if type(value) not in SCALARS and id(value) not in self._arguments:
                output = f"argument {name} of {frame.f_code.co_name}"
                self._arguments[id(value)] = (output, call, value, self._describer.describe(value))

    def _on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._written[os.path.abspath(os.fsdecode(arguments[0]))] = None
        elif event == "os.rename":
            self._written[os.path.abspath(os.fsdecode(arguments[1]))] = None
        # No event tells of a process that `multiprocessing` spawns, but for the import of the module that does it.
        elif event in _STARTING or (event == "import" and arguments[0].startswith("multiprocessing.popen_")):
            self._outputs["what its child processes compute"] = [unread("process")]

    def _files(self) -> list[Leaf]:
        """Those that are still there, in the order of their writing, since their names may be random."""
        paths = [path for path in list(self._written) if os.path.isfile(path) and os.path.dirname(path) != self._ours]
        if sum(map(os.path.getsize, paths)) > _MOST_FILE_BYTES:
            return [unread("too large")]
        found = hashlib.sha256()
        for path in paths:
            found.update(b"%d:" % os.path.getsize(path))
            with open(path, "rb") as file:
                while chunk := file.read(2**20):
                    found.update(chunk)
        return Describer().describe(found.digest()) if paths else []

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        """Hear of the calls outside the revision. Inside it there may be many millions, so those do the least."""
        code, caller, entered = frame.f_code, frame.f_back, self._entered
        if not code.co_filename.startswith(self._home):
            return None
        source = caller.f_code.co_filename if caller else ""
        is_generator = bool(code.co_flags & inspect.CO_GENERATOR)  # It is called anew for each item.
        is_recorded = not source.startswith("<frozen importlib") and not self._describer.is_spent
        if source.startswith(self._installed) and not is_generator:
            is_recorded = False
            self._outputs["what dependencies make of its calls"] = _THROUGH_A_DEPENDENCY
        self._calls[code.co_name] += is_recorded
        call = self._calls[code.co_name]
        if is_recorded and frame.f_lineno == code.co_firstlineno:
            self._note_arguments(frame, call)

        def on_inner_call(frame: FrameType, event: str, argument: Any) -> None:
            code = frame.f_code
            entered[id(code)] = code

        def on_return(frame: FrameType, event: str, value: Any) -> Any:
            if event == "return":
                sys.settrace(self._on_call)
                is_followed = isinstance(value, GeneratorType) and value.gi_code.co_filename.startswith(self._home)
                if is_recorded and not is_followed:
                    item = (call, value) if is_generator and call > _MOST_CALLS else value  # No item is a repeat.
                    self._keep(f"result of {code.co_name}", call, self._describer.describe(item))
            return on_return

        entered[id(code)], frame.f_trace_lines = code, False
        sys.settrace(on_inner_call)
        return on_return

    @contextlib.contextmanager
    def window(self, name: str) -> Iterator[None]:
        yield

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        sys.addaudithook(self._on_audit)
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
        for name, call, value, before in list(self._arguments.values()):
            after = self._describer.describe(value)
            if repr(after) != repr(before) or not all(leaf["whole"] for leaf in after):
                self._keep(name, call, after)
        self._outputs.update({f"{name}, later calls": [later.leaf] for name, later in list(self._later.items())})
        if self._describer.is_spent:
            self._outputs["the calls that were not recorded"] = [unread("too large")]
        try:
            files = self._files()
        except OSError:
            files = [unread("file")]
        return {"entered": entered, "returned": {**self._outputs, "the files that it writes": files}}
