"""Keeping a measured process's writes away from the user's files, and noting what it reads.

The process runs in a scratch copy, in which large files and folders are links to the user's own. Just before Python
writes through such a link, the link is replaced by a real copy. A file that is named by its absolute path gets a copy
too, and what is newly created outside the scratch folders is noted, so that the tool can remove it.

Every Python process of a sample starts this module from a `.pth` file. It therefore imports only what the interpreter
has loaded already. It wraps functions, because an audit hook would slow down every call of `id`.
"""

from __future__ import annotations

import builtins
import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Callable

VARIABLE = "BISECT_PERF_SCRATCH"
"""Names the folder that holds `layout`, which the tool writes, and `journal`, which it reads."""
READ, LISTED, VARIABLE_READ, CREATED, PASSED = "rlvcp"
"""The kinds of entry in the journal. `PASSED` is a write that the reproducer itself aimed at some other place."""
CAUGHT = "__bisect_perf_caught__"
"""The builtin that `failures` calls from each `except` clause of a reproducer."""
ADDED_FLAGS = "BISECT_PERF_XLA_FLAGS"
"""Names the variable with the flags on trial, which follow those of `XLA_FLAGS`."""
_SYSTEM = ("/dev/", "/proc/", "/sys/")
_TOOLS = os.path.dirname(os.path.dirname(__file__))
_open, _mkdir, _unlink, _listdir, _symlink = io.open, os.mkdir, os.unlink, os.listdir, os.symlink


class _Wrapper:
    """Not a function, because a class that holds a function would bind it, as `pathlib` did up to Python 3.10."""

    def __init__(self, home: Any, original: Any, call: Callable[..., Any]) -> None:
        vars(self).update(getattr(original, "__dict__", {}))
        self.__wrapped__, self._call = original, call
        self.__name__ = self.__qualname__ = original.__name__
        self.__module__, self.__doc__ = home.__name__, original.__doc__

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self._call(self.__wrapped__, *arguments, **options)

    def __reduce__(self) -> str:
        return str(self.__name__)  # It is pickled by its name, like the function that it stands for.


def _copy(source: str, target: str) -> None:
    with _open(source, "rb") as old, _open(target, "wb") as new:
        while chunk := old.read(2**20):
            new.write(chunk)


def _absolute(path: Any) -> str | None:
    """None for a file descriptor, or anything else that is no path."""
    return os.path.abspath(os.fsdecode(path)) if isinstance(path, (str, bytes, os.PathLike)) else None


class Guard:
    def __init__(self, folder: str) -> None:
        self.move_to(folder)

    def move_to(self, folder: str) -> None:
        """A forked process has scratch folders of its own."""
        self._folder, self._noted = folder, {""}
        with _open(f"{folder}/layout", "rb") as file:
            groups = os.fsdecode(file.read()).split("\0\0")
        self._scratch, self._users, self.installed = (tuple(group.split("\0")) for group in groups)
        self._not_inputs = (*_SYSTEM, *self.installed, sys.base_prefix + "/lib/python", _TOOLS)

    def note(self, kind: str, name: str) -> None:
        if kind + name not in self._noted:
            self._noted.add(kind + name)
            with _open(f"{self._folder}/journal", "ab", 0) as journal:
                journal.write(os.fsencode(f"{kind}{name}\0"))

    def _stand_in(self, path: str) -> str:
        """Where the copy of a file outside the scratch folders lies. All of a sample's processes agree on it."""
        return f"{self._folder}/copy{path.replace('/', '%')[-240:]}"

    def for_reading(self, given: Any, kind: str = READ) -> Any:
        path = _absolute(given)
        if path is None or path.startswith(self._not_inputs):
            return given
        self.note(kind, path)
        return self._stand_in(path) if os.path.isfile(self._stand_in(path)) else given

    def note_modules(self) -> None:
        """Importing does not go through `open`. The lookup passes by the hooks of modules that load lazily."""
        for module in list(sys.modules.values()):
            if issubclass(type(module), type(sys)):
                self.for_reading(object.__getattribute__(module, "__dict__").get("__file__"))

    def for_writing(self, given: Any, keeps_content: bool = True, appends: bool = False, follows: bool = True) -> Any:
        """The path to write to in place of the one given. Removing or renaming a link does not `follow` it."""
        path = _absolute(given)
        if path is None or path.startswith(_SYSTEM):
            return given
        for root in self._scratch:
            if path.startswith(root):
                self._unshare(root, path if follows else os.path.dirname(path), keeps_content)
                return given
        real = os.path.realpath(path)
        if not real.startswith(self._users) and (appends or not self.called_by_installed_code()):
            self.note(PASSED, path)
        elif not os.path.exists(path):
            self.note(CREATED, path)
        elif (os.path.isfile(path) or os.path.isdir(path)) and not self._was_created(path):
            if not os.path.exists(stand_in := self._stand_in(path)):
                _mkdir(stand_in) if os.path.isdir(path) else _copy(path if keeps_content else os.devnull, stand_in)
            return stand_in
        return given

    def _was_created(self, path: str) -> bool:
        with _open(f"{self._folder}/journal", "rb") as journal:
            created = [entry[1:] for entry in os.fsdecode(journal.read()).split("\0") if entry.startswith(CREATED)]
        return any(f"{path}/".startswith(f"{each}/") for each in created)

    def _unshare(self, root: str, path: str, keeps_content: bool) -> None:
        """Replace each link on the way to `path`: a folder by a folder of links, and a file by a copy."""
        here = root[:-1]
        for name in filter(None, path[len(root) :].split("/")):
            here = f"{here}/{name}"
            if os.path.islink(here) and not (source := os.path.realpath(here)).startswith(self._scratch):
                if os.path.isdir(source):
                    _unlink(here)
                    _mkdir(here)
                    for entry in _listdir(source):
                        _symlink(f"{source}/{entry}", f"{here}/{entry}")
                elif os.path.isfile(source):
                    _unlink(here)
                    _copy(source if keeps_content else os.devnull, here)

    def called_by_installed_code(self) -> bool:
        frame: Any = sys._getframe(1)
        while frame and not frame.f_code.co_filename.startswith(self.installed):
            frame = frame.f_back
        return frame is not None

    def open(self, original: Any, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        if options.get("opener") is None:  # An opener has its own idea of the path, and calls `os.open` in the end.
            if "r" in mode:
                file = self.for_reading(file)
            if "r" not in mode or "+" in mode:
                file = self.for_writing(file, "w" not in mode, "a" in mode)
        return original(file, mode, *arguments, **options)

    def os_open(self, original: Any, path: Any, flags: int, *arguments: Any, **options: Any) -> Any:
        if options.get("dir_fd") is None and flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
            path = self.for_writing(path, not flags & os.O_TRUNC, bool(flags & os.O_APPEND))
        elif options.get("dir_fd") is None:
            path = self.for_reading(path)
        return original(path, flags, *arguments, **options)

    def listing(self, original: Any, /, *arguments: Any, **options: Any) -> Any:
        self.for_reading(arguments[0] if arguments else options.get("path", "."), LISTED)
        return original(*arguments, **options)

    def changing(self, keeps_content: tuple[bool, ...], follows: bool) -> Callable[..., Any]:
        """A wrapper for a function whose first arguments are paths that it changes, with a flag for each."""

        def call(original: Any, /, *arguments: Any, **options: Any) -> Any:
            relative = any(name.endswith("dir_fd") and value is not None for name, value in options.items())
            paths = (
                [] if relative else [self.for_writing(*each, follows=follows) for each in zip(arguments, keeps_content)]
            )
            return original(*paths, *arguments[len(paths) :], **options)

        return call

    def linking(self, original: Any, src: Any, dst: Any, *arguments: Any, **options: Any) -> Any:
        return original(src, self.for_writing(dst), *arguments, **options)

    def removing_tree(self, original: Any, path: Any, *arguments: Any, **options: Any) -> Any:
        """`shutil.rmtree` refuses a link, so the folder must be a real one before it looks."""
        return original(self.for_writing(path), *arguments, **options)

    def connect(self, original: Any, database: Any, *arguments: Any, **options: Any) -> Any:
        """SQLite opens its file from C, and may write to it later."""
        if database not in ("", ":memory:") and not options.get("uri"):
            database = self.for_writing(self.for_reading(database))
        return original(database, *arguments, **options)


class _AfterImport:
    """A finder that changes a standard module once it is imported, so that nothing is imported for our sake."""

    def __init__(self) -> None:
        self.changes: dict[str, Callable[[ModuleType], None]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.changes:
            return None
        spec = sys.modules["_frozen_importlib_external"].PathFinder.find_spec(name, path)
        execute, change = spec.loader.exec_module, self.changes[name]
        spec.loader.exec_module = lambda module: (execute(module), change(module))
        return spec


after_import = _AfterImport()
guard = Guard(os.environ[VARIABLE]) if VARIABLE in os.environ else None


def _add_flags(added: str) -> None:
    """XLA reads the process's own variables, so whatever Python code puts in `XLA_FLAGS` gets ours after it."""
    put, unset = os.putenv, os.unsetenv

    def putenv(name: Any, value: Any) -> None:
        put(name, f"{os.fsdecode(value)} {added}" if os.fsdecode(name) == "XLA_FLAGS" else value)

    def unsetenv(name: Any) -> None:
        putenv(name, "") if os.fsdecode(name) == "XLA_FLAGS" else unset(name)

    vars(os).update(putenv=putenv, unsetenv=unsetenv)
    putenv("XLA_FLAGS", os.environ.get("XLA_FLAGS", ""))


def start() -> None:
    vars(builtins).setdefault(CAUGHT, lambda catches_all: None)  # A child may be sent such a clause in a pickle.
    if guard is None or after_import in sys.meta_path:  # Python may read a `.pth` file twice.
        return
    if ADDED_FLAGS in os.environ:
        _add_flags(os.environ[ADDED_FLAGS])
    wrappers = {"open": guard.os_open, "listdir": guard.listing, "scandir": guard.listing}
    wrappers.update(dict.fromkeys(("remove", "unlink", "mkdir"), guard.changing((False,), follows=False)))
    wrappers.update(dict.fromkeys(("truncate", "chmod", "utime", "rmdir"), guard.changing((True,), follows=True)))
    wrappers.update(dict.fromkeys(("rename", "replace"), guard.changing((True, False), follows=False)))
    wrappers.update(dict.fromkeys(("link", "symlink"), guard.linking))
    for name, call in wrappers.items():
        original = getattr(os, name)
        setattr(os, name, _Wrapper(os, original, call))
        # Without `supports_dir_fd`, `shutil.rmtree` names whole paths, which we can follow.
        for abilities in (os.supports_fd, os.supports_follow_symlinks):
            abilities.update([getattr(os, name)] if original in abilities else [])
    vars(builtins)["open"] = vars(io)["open"] = _Wrapper(io, _open, guard.open)

    environ: Any = type(os.environ)
    get, names, note = environ.__getitem__, environ.__iter__, guard.note
    environ.__getitem__ = lambda self, name: (note(VARIABLE_READ, os.fsdecode(name)), get(self, name))[1]
    environ.__iter__ = lambda self: (note(VARIABLE_READ, "*"), names(self))[1]

    def wrapping(name: str, call: Any) -> Callable[[ModuleType], None]:
        return lambda module: setattr(module, name, _Wrapper(module, getattr(module, name), call))

    after_import.changes["sqlite3.dbapi2"] = wrapping("connect", guard.connect)
    after_import.changes["shutil"] = wrapping("rmtree", guard.removing_tree)
    sys.meta_path.insert(0, after_import)
