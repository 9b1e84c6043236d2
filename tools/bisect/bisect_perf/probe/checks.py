"""Watching an untimed run for what would spoil a comparison of timed ones.

It sees whose code runs, what is written where it lasts, and the failures that the reproducer goes on after, since work
that fails is often quicker than work that succeeds. A `.pth` file starts this in each Python process of an inspection,
and in no other.
"""

from __future__ import annotations

import ast
import concurrent.futures
import contextlib
import json
import multiprocessing.pool
import os
import signal
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from .events import Events

_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)
_LOOKUPS = ("<module>", "__getattr__")
"""Code that runs under these names fails when a reproducer probes for a module or a name, which is no work."""
_TYPED = ("<stmt>", "<setup>", "<timed>")
_SYSTEM = ("/dev/", "/proc/", "/sys/")
_STARTS = ("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn")
_CHANGES = {
    "os.mkdir": (0, 2),
    "os.remove": (0, 1),
    "os.rmdir": (0, 1),
    "os.rename": (1, 3),
    "os.link": (1, 3),
    "os.symlink": (1, 2),
    "os.truncate": (0, None),
    "shutil.rmtree": (0, None),
}
"""For each audit event that changes a path, the positions of that path and of the folder that it is relative to."""


def _folders(paths: list[str]) -> tuple[str, ...]:
    return tuple(os.path.join(path, "") for path in paths)


class _Sender:
    def __init__(self, request: dict[str, Any]) -> None:
        self._events = Events(request)
        self._sent: set[tuple[str, str]] = set()

    def once(self, event: str, what: str, **more: Any) -> None:
        if (event, what) not in self._sent:
            self._sent.add((event, what))
            self._events.send(event=event, what=what, **more)


class _Files:
    """Notes the writes that outlast the process, and stops it before one that would cost the user a file."""

    def __init__(self, request: dict[str, Any], sender: _Sender) -> None:
        self._sender, self._written = sender, {""}
        self._private, self._shared, self._exposed = (_folders(request[k]) for k in ("private", "shared", "exposed"))
        self._left_earlier = _folders(request["left_earlier"])
        self._root = os.path.join(os.path.realpath(request["root"]), "")

    def _lasts(self, path: str) -> bool:
        path = os.path.join(path, "")
        return path.startswith(self._shared) or not path.startswith((*self._private, *_SYSTEM))

    def _refuse(self, event: str, path: str) -> None:
        self._sender.once(event, path)
        os._exit(1)

    def _write(self, path: str) -> None:
        if self._lasts(path):
            if (path + os.sep).startswith(self._exposed) and not (path + os.sep).startswith(self._shared):
                self._refuse("reaches the folder", path)
            self._written.add(path)
            self._sender.once("wrote", path)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        position, folder = _CHANGES.get(event, (0, None))
        if not isinstance(arguments[position], (str, bytes, os.PathLike)):
            return
        path = os.fsdecode(arguments[position])
        if folder is not None and arguments[folder] not in (None, -1) and not os.path.isabs(path):
            return
        parent, name = os.path.split(os.path.abspath(path))
        path = os.path.join(os.path.realpath(parent), name) if event in _CHANGES else os.path.realpath(path)
        if event in _CHANGES:
            if event == "os.rename":
                self._check_move(os.path.abspath(os.fsdecode(arguments[0])), path)
            if not (event == "os.mkdir" and os.path.isdir(path)):
                self._write(path)
            return
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if path.startswith(self._root):
            is_output = writes and arguments[2] & (os.O_WRONLY | os.O_TRUNC)
            self._sender.once(
                "output" if is_output else "input", os.sep.join(path[len(self._root) :].split(os.sep)[:3])
            )
        if (path + os.sep).startswith(self._left_earlier) and not (writes and arguments[2] & os.O_WRONLY):
            self._sender.once("read", path)
        # SQLite opens any database for writing, so only one that it is about to create counts.
        is_new = event == "sqlite3.connect" and ":" not in name and name and not os.path.exists(path)
        if writes or is_new:
            self._write(path)

    def _check_move(self, source: str, target: str) -> None:
        source = os.path.join(os.path.realpath(os.path.dirname(source)), os.path.basename(source))
        if self._lasts(source) and os.path.lexists(source):
            if not self._lasts(target) and source not in self._written:
                self._refuse("moves in", source)
            self._write(source)


def _handlers(source: str | bytes) -> dict[int, tuple[int, bool]]:
    """By the first line of its body, each `except` clause's own line and whether it catches everything."""
    found = {}
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(compile(source, "", "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)):
            if isinstance(node, ast.ExceptHandler):
                caught = {getattr(each, "id", None) for each in getattr(node.type, "elts", [node.type])}
                catches_all = node.type is None or bool(caught & {"Exception", "BaseException"})
                found[node.body[0].lineno] = node.lineno, catches_all
    return found


def _after(owner: Any, name: str, then: Any) -> None:
    """Call `then` with the result and the arguments of each call of a function."""
    original = getattr(owner, name)

    def call(*arguments: Any, **options: Any) -> Any:
        result = original(*arguments, **options)
        then(result, *arguments)
        return result

    setattr(owner, name, call)


class _Failures:
    """A failure is `certain` if it would spoil a comparison even when both ends have it."""

    def __init__(self, request: dict[str, Any], sender: _Sender) -> None:
        self._sender, self._installed = sender, _folders(request["layers"])
        self._own = (*_folders([request["root"]]), *_TYPED)
        self._handlers: dict[str, dict[int, tuple[int, bool]]] = {}
        _after(os, "waitpid", lambda result, *_: self._ended(result[1]))
        _after(os, "system", lambda status, *_: self._ended(status))
        _after(contextlib.suppress, "__exit__", self._suppressed)
        _after(concurrent.futures.Future, "set_exception", self._future_failed)
        for result in (multiprocessing.pool.ApplyResult, multiprocessing.pool.MapResult):
            _after(result, "_set", lambda _, task, number, outcome: None if outcome[0] else self._kept(outcome[1]))

    def is_own(self, file: str) -> bool:
        return file.startswith(self._own) and not file.startswith(self._installed)

    def read(self, file: str, source: str | bytes) -> None:
        """Tracing slows every call, so it starts only when the reproducer has a clause that could catch something."""
        self._handlers[file] = _handlers(source)
        if self._handlers[file]:
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not (handlers := self._handlers.get(frame.f_code.co_filename)):
            return None
        raised: list[BaseException] = []

        def on_event(frame: FrameType, event: str, argument: Any) -> Any:
            if event == "exception":
                raised[:], frame.f_trace_lines = [argument[1].with_traceback(argument[2])], True
            elif event == "line" and raised and frame.f_lineno in handlers:
                self._caught(raised.pop(), frame, *handlers[frame.f_lineno])
                frame.f_trace_lines = False
            return on_event

        frame.f_trace_lines = False
        return on_event

    def _send(self, what: str, certain: bool, detail: object = "") -> None:
        self._sender.once("swallowed", what, certain=certain, detail=str(detail)[:200])

    def _from_installed_code(self, error: BaseException) -> bool:
        traceback = error.__traceback__
        while traceback:
            code, traceback = traceback.tb_frame.f_code, traceback.tb_next
            if code.co_filename.startswith(self._installed) and code.co_name not in _LOOKUPS:
                return True
        return False

    def _caught(self, error: BaseException, frame: FrameType, line: int, catches_all: bool) -> None:
        if not isinstance(error, Exception) or isinstance(error, StopIteration):
            return
        is_certain = catches_all and not isinstance(error, ImportError)
        if is_certain or self._from_installed_code(error):
            place = f"{os.path.basename(frame.f_code.co_filename)}:{line}"
            self._send(f"{type(error).__name__}, caught at {place}", is_certain, error)

    def _suppressed(self, handled: bool, context: Any, kind: Any, error: Any, traceback: Any) -> None:
        if handled and self.is_own((frame := sys._getframe(2)).f_code.co_filename):
            self._caught(error, frame, frame.f_lineno, bool({Exception, BaseException} & {*context._exceptions}))

    def _future_failed(self, _: None, future: Any, error: Any) -> None:
        """Libraries also use futures of their own to pass on a signal, such as that a stream has closed."""
        if sys._getframe(2).f_code.co_filename.startswith(os.path.dirname(concurrent.futures.__file__)):
            self._kept(error)

    def _kept(self, error: Any) -> None:
        self._send(f"{type(error).__name__} in a pool's task", False, error)

    def _ended(self, status: int) -> None:
        crashed = os.WIFSIGNALED(status) and os.WTERMSIG(status) in _CRASHES
        if not crashed and not (os.WIFEXITED(status) and os.WEXITSTATUS(status)):
            return
        files, frame = [], sys._getframe()
        while frame.f_back:
            frame = frame.f_back
            files.append(frame.f_code.co_filename)
        # Libraries try out programs such as git while they are imported, and expect some to fail.
        if not any(file.startswith("<frozen importlib") for file in files):
            how = "a crash" if crashed else f"exit status {os.WEXITSTATUS(status)}"
            self._send(f"{how} in a child process", not any(file.startswith(self._installed) for file in files))


class _Inspector:
    def __init__(self, request: dict[str, Any]) -> None:
        self._sender = _Sender(request)
        self._files, self._failures = _Files(request, self._sender), _Failures(request, self._sender)
        self._layers, self._commands = request["layers"], request["commands"]

    def _ran(self, file: str) -> None:
        for layer in self._layers:
            if file.startswith(layer + os.sep):
                self._sender.once("ran", layer)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _CHANGES or event in ("open", "sqlite3.connect"):
            self._files.hear(event, arguments)
        elif event == "exec" and isinstance(arguments[0], CodeType):
            self._ran(file := arguments[0].co_filename)
            if self._failures.is_own(file) and os.path.isfile(file):
                with open(file, "rb") as source:
                    self._failures.read(file, source.read())
        elif event == "compile" and arguments[1] in _TYPED and isinstance(arguments[0], (str, bytes)):
            self._failures.read(arguments[1], arguments[0])
        elif event == "import" and arguments[1]:  # Only a compiled module comes with its file.
            self._ran(arguments[1])
        elif event in _STARTS:
            self._sender.once("started", "a program")
            if event == "subprocess.Popen" and os.fsdecode(arguments[0]) in self._commands:
                self._sender.once("ran", self._layers[0])


_inspectors: list[_Inspector] = []


def start() -> None:
    if not _inspectors:  # Python may read a `.pth` file twice.
        with open(os.environ["BISECT_PERF_INSPECTION"], encoding="utf-8") as file:
            _inspectors.append(_Inspector(json.load(file)))
        sys.addaudithook(_inspectors[0].hear)
