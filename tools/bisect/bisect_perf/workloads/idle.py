"""Refusing a file that does no work when it is run. It would cost the same at every revision."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from bisect_perf.errors import InputError

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MEANT_TO_BE_CALLED = re.compile(r"main$|[Tt]est|[Bb]ench|[Tt]ime[_A-Z]|(track|peakmem|mem)_")
# A call by one of these names finds the file's functions by itself, as `unittest.main()` does, or reads a clock.
_RUNS_THINGS = re.compile(r"main|run\w*|app|cli|Fire|globals|locals|vars|eval|exec|\w*time\w*|perf_counter\w*|repeat")


def _executed(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes under a module that are no part of a definition."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _DEFINITIONS):
            yield child
            yield from _executed(child)


def refuse_if_idle(text: str, path: Path) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return  # The measured Python may be newer than ours, and will say what it thinks.
    if all(isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) for node in tree.body):
        raise InputError(f"{path} holds no code.", "Give the file that shows the slowdown when it is run.")
    defined = [node.name for node in tree.body if isinstance(node, _DEFINITIONS)]
    executed = list(_executed(tree))
    names = {node.id for node in executed if isinstance(node, ast.Name)}
    calls = [getattr(n.func, "attr", getattr(n.func, "id", "")) for n in executed if isinstance(n, ast.Call)]
    loops = any(isinstance(node, ast.For | ast.While | ast.With) for node in executed)
    if not defined or loops or any(map(_RUNS_THINGS.fullmatch, calls)):
        return
    # Where a function is plainly meant to be called, the calls outside it only prepare for it.
    entries = list(filter(_MEANT_TO_BE_CALLED.match, defined))
    helpers = [node for node in tree.body if isinstance(node, _DEFINITIONS) and node.name in names]
    names |= {node.id for helper in helpers for node in ast.walk(helper) if isinstance(node, ast.Name)}
    if names.isdisjoint(entries) if entries else not calls:
        name = (entries or defined)[0]
        raise InputError(
            f"{path} does no work when it is run: it defines {name}, and never calls it.",
            f"Add a call such as `{name}()` at its end. For tests, use --pytest, and for asv benchmarks, --suite.",
        )
