"""Telling apart things that moved at once, by running one side's revision on the other side's pins or Python.

Declared requirements are ignored here, since they are often narrower than what works. Only a run decides.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from bisect_perf.model import Line, Pair, Point, moved_pins
from bisect_perf.profiles import companions


def line_through(*points: Point) -> Line | None:
    """None if there is no point between the ends."""
    distinct = tuple(dict.fromkeys(points))
    return Line(distinct) if len(distinct) > 2 else None


def _taking(point: Point, names: Iterable[str], source: Point) -> Point:
    return point.repinned({name: dict(source.pins).get(name) for name in names})


def _with_all_packages(before: Point, after: Point) -> tuple[Point, Point]:
    """Each side, with the packages that only the other has."""
    return after.repinned(dict(before.pins)).at(before.revision), before.repinned(dict(after.pins)).at(after.revision)


@dataclass(frozen=True)
class Crossing:
    runs: Callable[[Point], bool]
    chain: Callable[[Point, Point], Sequence[Point]]
    """Gives the consistent sets of pins that lead from one to another."""
    tied: set[Pair] = field(default_factory=set)
    """The pairs of revisions that were found not to run on each other's pins."""

    def of_python(self, before: Point, after: Point) -> Line | None:
        intermediates = (replace(before, python=after.python), replace(after, python=before.python))
        return next(
            (line_through(before, intermediate, after) for intermediate in intermediates if self.runs(intermediate)),
            None,
        )

    def of_revision(self, before: Point, after: Point) -> Line | None:
        """Have the revision move alone or, if no set of pins serves both revisions, with as few pins as possible."""
        assert after.revision
        low, high = _with_all_packages(before, after)
        follower = companions().get(after.revision.package)
        names = {move.package for move in moved_pins(low, high)} - {follower.name if follower else ""}
        if self.runs(ahead := _taking(low, names, high)):
            return line_through(before, ahead, high, after)
        if self.runs(behind := _taking(high, names, low)):
            return line_through(before, low, behind, after)
        steps = pairwise(self.chain(low, _taking(low, names, high)))
        last_old, first_new = low, high
        for group in ({move.package for move in moved_pins(*step)} for step in steps):
            if self.runs(moved := _taking(last_old, group, high)):
                last_old = moved
            elif self.runs(held := _taking(first_new, group, low)):
                first_new = held
        self.tied.add((last_old, first_new))
        if (last_old, first_new) != (low, high):
            return line_through(before, last_old, first_new, after)
        self.tied.add((before, after))
        return None

    def of_pins(self, before: Point, after: Point) -> Line | None:
        """Split packages that are declared to move together, such as a library and its exactly pinned core."""
        low, high = _with_all_packages(before, after)
        followers = {leader: companion.name for leader, companion in companions().items()}
        names = [move.package for move in moved_pins(low, high) if move.package not in followers.values()]
        for group in ([name, followers.get(name, name)] for name in names if len(names) > 1):
            for intermediate in (_taking(low, group, high), _taking(high, group, low)):
                if self.runs(intermediate):
                    return line_through(before, intermediate, after)
        return None
