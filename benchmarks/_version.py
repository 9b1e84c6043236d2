"""A benchmark's version: a hash of the code that decides what it measures."""

from __future__ import annotations

import ast
import functools
import hashlib
from pathlib import Path

# Fields that have no effect on what runs.
_COSMETIC = {"annotation", "ctx", "kind", "returns", "type_comment", "type_ignores"}


def code_version(path: Path) -> str:
    """Hash a module and the sibling modules that it imports, directly or not.

    Comments, docstrings, annotations, formatting and the Python version do not count.
    """
    outlines: dict[str, str] = {}
    pending = [path.stem]
    while pending:
        name = pending.pop()
        if name not in outlines:
            outlines[name], siblings = _read(path.with_name(name + ".py"))
            pending.extend(siblings)
    return hashlib.sha256(repr(sorted(outlines.items())).encode()).hexdigest()


@functools.lru_cache(maxsize=None)
def _read(path: Path) -> tuple[str, list[str]]:
    tree = ast.parse(path.read_bytes())
    siblings = [n.module for n in tree.body if isinstance(n, ast.ImportFrom) and n.level == 1 and n.module]
    return _outline(tree), siblings


def _outline(node: object) -> str:
    """Like `ast.dump`, whose text changes with the Python version."""
    if isinstance(node, list):
        return "[" + ",".join(_outline(item) for item in node if not _is_docstring(item)) + "]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    kind = type(node).__name__
    fields = {k: v for k, v in ast.iter_fields(node) if k not in _COSMETIC and v is not None and v != []}
    # Python 3.8 wraps subscripts in two nodes that later versions lack.
    if kind == "Index":
        return _outline(fields["value"])
    if kind == "ExtSlice":
        kind, fields = "Tuple", {"elts": fields["dims"]}
    return kind + "(" + ",".join(name + "=" + _outline(fields[name]) for name in sorted(fields)) + ")"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
