"""How the installed files of two sides differ. It needs no history, so it serves releases as it does commits."""

import difflib
from collections.abc import Iterable

from bisect_perf.measure.inspection.sources import Frame, Sources, Stack
from bisect_perf.report.explanation import EditScope, Hunk, Place
from bisect_perf.system.text import printable

_CONTEXT = 3  # Hunks have as many unchanged lines around them as git's.
_MOST_HUNKS = 4  # An explanation quotes the edits that matter, and is no copy of the diff.
_REACH = 14
"""How many lines of a long hunk are kept on each side of the one that matters."""
_LONGEST_LINE = 160  # Longer lines are usually generated, and would swamp the report.
_Row = tuple[str, int, int]
"""A line of a diff: its mark, and its numbers before and after. On a side that lacks it, the next line's number."""


class Difference:
    """The edits from `before` to `after`. `slow` is one of those two, and every frame passed in belongs to it."""

    def __init__(self, before: Sources, after: Sources, slow: Sources) -> None:
        self._before, self._after, self._slow = before, after, slow
        self._mark, self._column = ("+", 1) if slow is after else ("-", 0)
        self._known: dict[str, list[list[_Row]]] = {}

    def _hunks(self, file: str) -> list[list[_Row]]:
        if file not in self._known:
            old, new = self._before.lines(file), self._after.lines(file)
            self._known[file] = []
            for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT) if old != new else ():
                self._known[file].append(rows := [])
                for tag, i, last_i, j, last_j in group:
                    if tag == "equal":
                        rows += [(" ", i + k + 1, j + k + 1) for k in range(last_i - i)]
                    else:
                        rows += [("-", k + 1, j + 1) for k in range(i, last_i)]
                        rows += [("+", last_i + 1, k + 1) for k in range(j, last_j)]
        return self._known[file]

    def _line(self, row: _Row) -> int:
        return row[1:][self._column]

    def _edits(self, frame: Frame) -> list[tuple[list[_Row], int]]:
        """Each edit in the frame's function, as a hunk and a position in it, the nearest first."""
        function = self._slow.function(frame)
        found = [
            (rows, position)
            for rows in self._hunks(frame.file)
            for position, row in enumerate(rows)
            # Lines that only the other side has lie just before the one whose number they bear.
            if row[0] != " " and function.first + (row[0] != self._mark) <= self._line(row) <= function.last
        ]
        return sorted(found, key=lambda e: (abs(self._line(e[0][e[1]]) - frame.line), e[0][e[1]][0] != self._mark))

    def _edit_scope(self, frame: Frame) -> EditScope:
        if frame.origin != "package" or not (edits := self._edits(frame)):
            return None
        row = edits[0][0][edits[0][1]]
        return "line" if row[0] == self._mark and self._line(row) == frame.line else "function"

    def place(self, frame: Frame) -> Place:
        return {
            "file": printable(frame.file),
            "line": frame.line,
            "function": printable(self._slow.function(frame).name),
            "code": printable(self._slow.code(frame))[:_LONGEST_LINE],
            "changed": self._edit_scope(frame),
        }

    def place_of(self, stack: Stack) -> Place | None:
        return self.place(self._slow.home(stack)[0]) if stack else None

    def hunks(self, places: Iterable[Place]) -> list[Hunk]:
        """The hunk nearest to each place whose function was edited, without repeats."""
        found: list[Hunk] = []
        shown: set[tuple[str, _Row]] = set()
        for place in places:
            file = place["file"]
            edits = self._edits(Frame(file, place["line"], "package")) if place["changed"] else []
            for rows, position in edits[:1]:
                if (file, rows[position]) not in shown and len(found) < _MOST_HUNKS:
                    kept = rows[max(0, position - _REACH) : position + _REACH + 1]
                    shown.update((file, row) for row in kept)
                    found.append({"file": file, "text": self._unified(file, kept)})
        return found

    def _unified(self, file: str, rows: list[_Row]) -> str:
        old, new = self._before.lines(file), self._after.lines(file)
        sizes = [sum(mark != other for mark, _, _ in rows) for other in "+-"]
        lines = (mark + (old[i - 1] if mark == "-" else new[j - 1])[:_LONGEST_LINE] for mark, i, j in rows)
        return printable("\n".join([f"@@ -{rows[0][1]},{sizes[0]} +{rows[0][2]},{sizes[1]} @@", *lines]))
