"""A Python file as nested pieces of whole lines: statements, and the clauses of compound statements.

Comments, layout and docstrings cost no time, so two pieces that differ only in those are equal.
"""

import ast
import copy
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_BLOCKS = ("body", "handlers", "orelse", "finalbody")


@dataclass(frozen=True)
class Piece:
    """It covers `lines[start:stop]`. A compound statement's children are its clauses, and a clause's are statements."""

    start: int
    stop: int
    nodes: tuple[ast.AST, ...]
    children: tuple["Piece", ...] = ()
    body: int | None = None
    """For a clause, the line after its head. Its first node is then that head, with no body."""
    indent: int = 0

    @cached_property
    def content(self) -> str:
        return "".join(map(ast.dump, self.nodes))

    @property
    def name(self) -> str:
        """The function or class that it defines, if any."""
        return self.nodes[0].name if isinstance(self.nodes[0], DEFINITIONS) else ""

    @property
    def label(self) -> str:
        """What an edited piece is likely to keep: its name, its head, or what it assigns to."""
        match node := self.nodes[0]:
            case _ if self.name:
                return self.name
            case _ if self.body is not None:
                return ast.dump(node)
            case _ if self.children:
                return self.children[0].label
            case ast.Assign(targets=[target, *_]) | ast.AugAssign(target=target) | ast.AnnAssign(target=target):
                return ast.dump(target)
            case ast.Expr(value=ast.Call(func=function)):
                return f"call {ast.dump(function)}"
            case ast.Return():
                return "return"
        return self.content


def _start(node: ast.stmt) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1


def _is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _head(node: ast.AST) -> ast.AST:
    head = copy.copy(node)
    vars(head).update({block: [] for block in _BLOCKS if hasattr(node, block)})
    return head


def _clauses(node: ast.stmt) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
    """Each head with its statements. `else` and `finally` have no node of their own, so a constant stands for them."""
    yield _head(node), vars(node)["body"]
    for handler in getattr(node, "handlers", ()):
        yield _head(handler), handler.body
    otherwise = getattr(node, "orelse", [])
    if otherwise and isinstance(otherwise[0], ast.If) and otherwise[0].col_offset == node.col_offset:  # An `elif`.
        yield from _clauses(otherwise[0])
    else:
        yield from ((ast.Constant(name), block) for name in _BLOCKS[2:] if (block := getattr(node, name, None)))


def _on_own_lines(block: Sequence[ast.stmt], lines: Sequence[str]) -> bool:
    return not any(lines[node.lineno - 1][: node.col_offset].strip("\ufeff \t\f") for node in block)


def _statement(node: ast.stmt, lines: Sequence[str]) -> Piece:
    start, stop = _start(node), node.end_lineno or node.lineno
    blocks = list(_clauses(node)) if hasattr(node, "body") else []
    clauses: list[Piece] = []
    for head, block in blocks if all(_on_own_lines(block, lines) for _, block in blocks) else ():
        first, last, body = clauses[-1].stop if clauses else start, block[-1].end_lineno or stop, _start(block[0])
        indent, children = block[0].col_offset, _block(block, lines)
        clauses.append(Piece(first, last, (head, *block), children, body, indent))
    return Piece(start, stop, (node,), tuple(clauses))


def _block(block: list[ast.stmt], lines: Sequence[str]) -> tuple[Piece, ...]:
    """The docstrings are taken out of the tree too, so that they have no part in the content of what lies around."""
    block[:] = [node for node in block if not _is_text(node)]
    return tuple(_statement(node, lines) for node in block)


def parse(lines: Sequence[str]) -> ast.Module | None:
    """None if it is no Python that this interpreter can read."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("".join(lines).removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return None


def pieces(lines: Sequence[str]) -> tuple[Piece, ...] | None:
    """A file's statements, or None if it cannot be cut into them by lines."""
    module = parse(lines)
    return _block(module.body, lines) if module and _on_own_lines(module.body, lines) else None
