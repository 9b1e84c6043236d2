"""The source behind a stack: whose file it is, which function, and what it says."""

import ast
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from bisect_perf.model.environment import Environment
from bisect_perf.workloads.protocol import Workload

Origin = Literal["package", "reproducer", "library", "other"]
"""`package` is under suspicion. `other` is the standard library, generated code, and JAX unless it is suspected."""
MODULE = "<module>"
"""The name of the function that a line outside every function lies in."""
_JAX = ("jax", "jaxlib")


class Frame(NamedTuple):
    file: str
    line: int
    origin: Origin


class Function(NamedTuple):
    name: str
    first: int
    last: int


Stack = tuple[Frame, ...]
"""The frames of a call stack, the innermost first."""


class Suspects(NamedTuple):
    """Whose lines may be to blame."""

    modules: Collection[str]
    """The top-level modules of the packages that moved."""
    reproducer: bool
    """Whether the reproducer's own lines count. Across a step they stay the same, so their cost goes to a caller."""


def _functions(node: ast.AST, prefix: str = "") -> Iterator[Function]:
    """The functions and classes under a node, outer ones first. A lambda belongs to the function around it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min(each.lineno for each in (child, *child.decorator_list))
            yield Function(prefix + child.name, first, child.end_lineno or first)
            yield from _functions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _functions(child, prefix)


class Sources:
    """One side's files, by names that hold no local path."""

    def __init__(self, environment: Environment, workload: Workload, suspects: Suspects) -> None:
        self._layers = [layer for layer in (environment.revision, environment.dependencies) if layer]
        self._workload, self._suspects = workload, suspects
        self._application = environment.provided if environment.is_application else environment.held
        self._names: dict[str, tuple[str, Origin]] = {}
        self._paths: dict[str, Path] = {}
        self._lines: dict[str, list[str]] = {name: text.split("\n") for name, text in workload.unsaved_sources.items()}
        self._functions: dict[str, list[Function]] = {}
        self.entry = workload.entry

    def frame(self, path: str, line: int, staged: Path) -> Frame:
        """`staged` is the folder that held the workload's own files."""
        if path not in self._names:
            self._names[path] = self._name(Path(path), staged)
        name, origin = self._names[path]
        return Frame(name, line, origin)

    def _name(self, path: Path, staged: Path) -> tuple[str, Origin]:
        for layer in filter(path.is_relative_to, self._layers):
            inside = path.relative_to(layer)
            module = inside.parts[0].removesuffix(".py")
            origin: Origin = "package" if module in self._suspects.modules else "other" if module in _JAX else "library"
            return str(inside), "reproducer" if origin == "library" and module in self._application else origin
        if path.is_relative_to(staged):
            top, *rest = (inside := path.relative_to(staged)).parts
            self._paths[str(inside)] = self._workload.files.paths.get(top, staged / top).joinpath(*rest)
            return str(inside), "reproducer"
        self._paths[path.name] = path
        return path.name, "reproducer" if path.name in self._workload.unsaved_sources else "other"

    def home(self, stack: Stack) -> Stack:
        """A stack from the frame that answers for it: the innermost that someone could change."""
        suspected = ("package", "reproducer") if self._suspects.reproducer else ("package",)
        for origins in (suspected, ("reproducer",), ("library",)):
            for position, frame in enumerate(stack):
                if frame.origin in origins:
                    return stack[position:]
        return stack

    def outside_jax(self, stack: Stack) -> Stack:
        """As `home`, for an operation of a program: even where JAX is suspected, it only emits what it is asked to."""
        own = tuple(frame for frame in stack if frame.origin == "reproducer" and self._suspects.reproducer)
        return own or self.home(tuple(frame for frame in stack if frame.file.partition("/")[0] not in _JAX))

    def lines(self, file: str) -> list[str]:
        """A file's lines, or none if this side lacks the file."""
        if file not in self._lines:
            self._lines[file] = []
            for path in [self._paths[file]] if file in self._paths else (layer / file for layer in self._layers):
                with suppress(OSError):
                    self._lines[file] = path.read_text("utf-8-sig", errors="replace").split("\n")
                    break
        return self._lines[file]

    def code(self, frame: Frame) -> str:
        return "".join(self.lines(frame.file)[frame.line - 1 : frame.line]).strip()

    def function(self, frame: Frame) -> Function:
        if frame.file not in self._functions:
            self._functions[frame.file] = []
            with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
                self._functions[frame.file] = list(_functions(ast.parse("\n".join(self.lines(frame.file)))))
        around = (each for each in reversed(self._functions[frame.file]) if each.first <= frame.line <= each.last)
        return next(around, Function(MODULE, frame.line, frame.line))

    def key(self, frame: Frame) -> tuple[str, str]:
        """A name that is the same for one function on both sides, even if they are two scripts."""
        return "" if frame.file == self.entry else frame.file, self.function(frame).name
