"""The edits that would undo a culprit's changes to the Python files, one change at a time.

Statements are matched between the two versions, so an edit never ends inside one. A *hunk* puts back exactly what was
there before. Its *parts* do less: each puts back or deletes one statement, which may lie deep inside new code.
"""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from bisect_perf.history.diffs.pieces import Piece, pieces

Lines = tuple[str, ...]
Files = Mapping[str, Lines]
_SIMILAR = 0.5  # Two compound statements that share this much of their lines are one, edited or renamed.


class Scope(NamedTuple):
    """`name` is dotted, as in `Graph.add_node`, and empty at the top of a module."""

    name: str = ""
    is_function: bool = False

    def inside(self, piece: Piece) -> "Scope":
        if not piece.name:
            return self
        return Scope(f"{self.name}.{piece.name}".lstrip("."), not isinstance(piece.nodes[0], ast.ClassDef))


@dataclass(frozen=True, eq=False)
class Edit:
    """Replace `[start:stop]` of a file's lines with `lines`. If those are None, remove the file."""

    file: str
    start: int
    stop: int
    lines: Lines | None
    order: int = 0
    """Where its lines stood in the earlier file, which orders the insertions at one place."""
    scope: Scope = field(default_factory=Scope)
    function: str = ""
    """The function that it lies in, or the function or class that it is the head or the whole of."""
    old: tuple[ast.AST, ...] = ()
    new: tuple[ast.AST, ...] = ()
    parts: tuple["Edit", ...] = ()
    is_file: bool = False
    """Whether the culprit added or removed the whole file."""

    @property
    def size(self) -> int:
        return self.stop - self.start + len(self.lines or ())

    @property
    def is_several(self) -> bool:
        """Whether its parts are its own statements, which together do all that it does."""
        return bool(self.parts) and (len(self.old) > 1 or len(self.new) > 1)

    @property
    def is_definition(self) -> bool:
        """Whether it is a whole file, class or function that only one side has."""
        return self.is_file or (self.function not in ("", self.scope.name) and not (self.old and self.new))

    def descendants(self) -> Iterator["Edit"]:
        for part in self.parts:
            yield part
            yield from part.descendants()


def _matched(old: Sequence[Piece], new: Sequence[Piece], key: Callable[[Piece], str]) -> Iterator[tuple[int, int]]:
    matcher = SequenceMatcher(None, [*map(key, old)], [*map(key, new)], autojunk=False)
    return ((i + k, j + k) for i, j, size in matcher.get_matching_blocks() for k in range(size))


class _FileDiffer:
    def __init__(self, file: str, old: Lines, new: Lines) -> None:
        self._file, self._old, self._new = file, old, new

    def _similar(self, old: Sequence[Piece], new: Sequence[Piece]) -> Iterator[tuple[int, int]]:
        def likeness(one: Piece, other: Piece) -> float:
            if not (one.children and other.children and type(one.nodes[0]) is type(other.nodes[0])):
                return 0.0
            ratio = SequenceMatcher(None, self._old[one.start : one.stop], self._new[other.start : other.stop]).ratio()
            return 1.0 if len(old) == len(new) == 1 and not one.name else ratio

        first = 0
        for i, piece in enumerate(old):
            best, j = max(((likeness(piece, new[j]), j) for j in range(first, len(new))), default=(0.0, 0))
            if best >= _SIMILAR:
                yield i, j
                first = j + 1

    def _aligned(self, old: Sequence[Piece], new: Sequence[Piece], way: int = 0) -> Iterator[tuple[int, int]]:
        """The positions of the pieces that correspond. What one way leaves between its matches goes to the next."""
        if way > 2 or not (old and new):
            return
        keys: list[Callable[[Piece], str]] = [lambda piece: piece.name or piece.content, lambda piece: piece.label]
        found = _matched(old, new, keys[way]) if way < 2 else self._similar(old, new)
        i = j = 0
        for next_i, next_j in (*found, (len(old), len(new))):
            yield from ((i + a, j + b) for a, b in self._aligned(old[i:next_i], new[j:next_j], way + 1))
            if next_i < len(old):
                yield next_i, next_j
            i, j = next_i + 1, next_j + 1

    @staticmethod
    def _with_lead(piece: Piece, lines: Lines, others: Lines) -> int:
        """A piece comes and goes with the comments above it that only its side has, and a definition with its gap."""
        start = piece.start
        while start and lines[start - 1].lstrip().startswith("#") and lines[start - 1] not in others:
            start -= 1
        while start and piece.name and not lines[start - 1].strip():
            start -= 1
        return start

    def _swap(self, old: Sequence[Piece], new: Sequence[Piece], at: int, scope: Scope) -> Edit:
        """The edit that puts some pieces in place of others. `at` is its place if there are no others."""
        first = self._with_lead(old[0], self._old, self._new) if old else 0
        lines = self._old[first : old[-1].stop] if old else ()
        if scope.is_function and first and not self._old[first - 1].strip():  # It stood below a gap, and will again.
            at = next((line for line in range(at, len(self._new)) if self._new[line].strip()), at)
        start, stop = (self._with_lead(new[0], self._new, self._old), new[-1].stop) if new else (at, at)
        before, after = (tuple(node for piece in side for node in piece.nodes) for side in (old, new))
        function = scope.name if scope.is_function else ""
        if len(old) + len(new) == 1 and (own := [*old, *new][0]).name:
            function = scope.inside(own).name
        if len(old) > 1 or len(new) > 1:
            parts = [self._swap([piece], (), start, scope) for piece in old]
            parts += [self._swap((), [piece], start, scope) for piece in new]
        else:
            parts = [part for piece in new for part in self._deletions(piece, scope)]
        return Edit(self._file, start, stop, lines, first, scope, function, before, after, tuple(parts))

    def _deletions(self, piece: Piece, scope: Scope) -> Iterator[Edit]:
        """The statements that can be deleted from inside a new piece. No block may be left empty."""
        inside = scope if piece.body is None else scope.inside(piece)
        for child in piece.children:
            if piece.body is not None and len(piece.children) > 1:
                yield self._swap((), [child], child.start, inside)
            else:
                yield from self._deletions(child, inside)

    def _gap(self, old: Sequence[Piece], new: Sequence[Piece], at: int, scope: Scope) -> Iterator[Edit]:
        """Neighbouring statements of a function work together, while those of a module or a class seldom do."""
        if not scope.is_function and not any(piece.body is not None for piece in (*old, *new)):
            yield from (self._swap([piece], (), at, scope) for piece in old)
            yield from (self._swap((), [piece], at, scope) for piece in new)
        elif old or new:
            yield self._swap(old, new, at, scope)

    def _pair(self, old: Piece, new: Piece, scope: Scope) -> Iterator[Edit]:
        if old.content == new.content:
            return
        if old.body is not None and new.body is not None and old.indent == new.indent:
            inside = scope.inside(new)
            if ast.dump(old.nodes[0]) != ast.dump(new.nodes[0]):
                head, function = self._old[old.start : old.body], inside.name if inside.is_function else ""
                nodes = old.nodes[:1], new.nodes[:1]
                yield Edit(self._file, new.start, new.body, head, old.start, scope, function, *nodes)
            yield from self.block(old.children, new.children, new.stop, inside)
        elif old.body is None and old.children and new.children:
            yield from self._pair(old.children[0], new.children[0], scope)
            yield from self.block(old.children[1:], new.children[1:], new.stop, scope)
        else:
            yield self._swap([old], [new], new.start, scope)

    def block(self, old: Sequence[Piece], new: Sequence[Piece], end: int, scope: Scope) -> Iterator[Edit]:
        i, j, at = 0, 0, self._with_lead(new[0], self._new, self._old) if new else end
        for next_i, next_j in self._aligned(old, new):
            yield from self._gap(old[i:next_i], new[j:next_j], at, scope)
            yield from self._pair(old[next_i], new[next_j], scope)
            i, j, at = next_i + 1, next_j + 1, new[next_j].stop
        yield from self._gap(old[i:], new[j:], at, scope)


def applied(lines: Lines, edits: Iterable[Edit]) -> Lines | None:
    """A file after some edits, none of which may be a part of another."""
    result: list[str] = []
    position = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.stop, edit.order)):
        if edit.lines is None:
            return None
        result += [*lines[position : edit.start], *edit.lines]
        position = max(position, edit.stop)
    result += lines[position:]
    return tuple([line if line.endswith(("\n", "\r")) else line + "\n" for line in result[:-1]] + result[-1:])


def _by_lines(file: str, old: Lines, new: Lines) -> list[Edit]:
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [Edit(file, j, stop, old[i:last], i) for tag, i, last, j, stop in opcodes if tag != "equal"]


def _of_file(file: str, old: Lines | None, new: Lines | None) -> list[Edit]:
    before, after = pieces(old or ()), pieces(new or ())
    if before is None or after is None:
        hunks = _by_lines(file, old or (), new or ())
    else:
        hunks = list(_FileDiffer(file, old or (), new or ()).block(before, after, len(new or ()), Scope()))
        undone = pieces(applied(new or (), hunks) or ())
        if undone is None or [piece.content for piece in undone] != [piece.content for piece in before]:
            hunks = _by_lines(file, old or (), new or ())
    if old is not None and new is not None:
        return hunks
    gone, come = (tuple(piece.nodes[0] for piece in side or ()) for side in (before, after))
    return [Edit(file, 0, len(new or ()), old, old=gone, new=come, parts=tuple(hunks) if new else (), is_file=True)]


def hunks_between(old: Files, new: Files) -> list[Edit]:
    """Undoing them all gives a package that runs as the earlier one did."""
    changed = (file for file in sorted({*old, *new}) if old.get(file) != new.get(file))
    return [hunk for file in changed for hunk in _of_file(file, old.get(file), new.get(file))]
