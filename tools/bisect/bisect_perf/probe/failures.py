"""Noticing the failures that a reproducer survives, since work that fails is often quicker than work that succeeds.

This module sees exceptions that the reproducer's own code catches, those that a pool keeps in a result, and children
that exit with an error. The tool finds the rest, such as a thread's, as tracebacks in the output. Nothing here costs
time until something fails.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import importlib.machinery
import os
import signal
import sys
from typing import Any

from .events import Events
from .guard import CAUGHT, Guard, after_import

_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)
_LOOKUPS = ("<module>", "__getattr__")
"""Code that runs under these names fails when a reproducer probes for a module or a name, which is no work."""


def instrumented(tree: Any) -> Any:
    """Have each `except` clause report to us first. Line numbers stay as they are."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ExceptHandler):
            caught = {getattr(each, "id", None) for each in getattr(node.type, "elts", [node.type])}
            catches_all = node.type is None or bool(caught & {"Exception", "BaseException"})
            call = ast.Call(ast.Name(CAUGHT, ast.Load()), [ast.Constant(catches_all)], [])
            node.body.insert(0, ast.copy_location(ast.Expr(call), node))
    return ast.fix_missing_locations(tree)


class _Watch:
    """A failure is `certain` if it would spoil a comparison even when both ends have it."""

    def __init__(self, events: Events, guard: Guard, own_folder: str) -> None:
        self._events, self._guard, self.own_folder = events, guard, own_folder
        self._sent: set[str] = set()

    def _send(self, what: str, certain: bool, detail: object = "") -> None:
        if what not in self._sent:
            self._sent.add(what)
            self._events.send(event="survived", what=what, certain=certain, detail=str(detail)[:200])

    def _from_installed_code(self, error: BaseException) -> bool:
        traceback = error.__traceback__
        while traceback:
            code, traceback = traceback.tb_frame.f_code, traceback.tb_next
            if code.co_filename.startswith(self._guard.installed) and code.co_name not in _LOOKUPS:
                return True
        return False

    def caught(self, catches_all: bool, error: Any = None, depth: int = 1) -> None:
        error, frame = error or sys.exc_info()[1], sys._getframe(depth)
        if not isinstance(error, Exception) or isinstance(error, StopIteration):
            return
        is_probing = isinstance(error, ImportError)
        if self._from_installed_code(error) or (catches_all and not is_probing):
            place = f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"
            self._send(f"{type(error).__name__}, caught at {place}", catches_all and not is_probing, error)

    def kept(self, error: Any) -> None:
        self._send(f"{type(error).__name__} in a pool's task", False, error)

    def ended(self, status: int) -> None:
        crashed = os.WIFSIGNALED(status) and os.WTERMSIG(status) in _CRASHES
        if not crashed and not (os.WIFEXITED(status) and os.WEXITSTATUS(status)):
            return
        # Libraries try out programs such as git while they are imported, and expect some to fail.
        frame: Any = sys._getframe()
        while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
            frame = frame.f_back
        if frame is None:
            how = "a crash" if crashed else f"exit status {os.WEXITSTATUS(status)}"
            self._send(f"{how} in a child process", not self._guard.called_by_installed_code())


def _after(owner: Any, name: str, then: Any) -> None:
    """Call `then` with the result and the arguments of each call of a function."""
    original = getattr(owner, name)

    def call(*arguments: Any, **options: Any) -> Any:
        result = original(*arguments, **options)
        then(result, *arguments)
        return result

    setattr(owner, name, call)


def watch(events: Events, guard: Guard | None, own_folder: str) -> None:
    """`own_folder` holds the reproducer's own modules."""
    if guard is None:
        return
    seen = _Watch(events, guard, own_folder)
    vars(builtins)[CAUGHT] = seen.caught
    _after(os, "waitpid", lambda result, *_: seen.ended(result[1]))
    _after(os, "system", lambda status, *_: seen.ended(status))

    def suppressed(handled: bool, context: Any, kind: Any, error: Any, traceback: Any) -> None:
        if handled and sys._getframe(2).f_code.co_filename.startswith((own_folder, "<stmt>", "<setup>")):
            seen.caught(bool({Exception, BaseException} & {*context._exceptions}), error, depth=3)

    def watch_futures(module: Any) -> None:
        _after(module.Future, "set_exception", lambda _, future, error: seen.kept(error))

    def watch_pools(module: Any) -> None:
        for result in (module.ApplyResult, module.MapResult):
            _after(result, "_set", lambda _, task, number, outcome: None if outcome[0] else seen.kept(outcome[1]))

    _after(contextlib.suppress, "__exit__", suppressed)
    after_import.changes.update({"concurrent.futures._base": watch_futures, "multiprocessing.pool": watch_pools})

    loader: Any = importlib.machinery.SourceFileLoader
    plain = loader.source_to_code

    def source_to_code(self: Any, data: Any, path: Any, *arguments: Any, **options: Any) -> Any:
        own = isinstance(data, bytes) and b"except" in data and os.path.abspath(path).startswith(own_folder)
        return plain(self, instrumented(ast.parse(data, path)) if own else data, path, *arguments, **options)

    loader.source_to_code = source_to_code
