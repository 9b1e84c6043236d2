"""Getting from one set of pins to another through sets that are consistent."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from packaging.metadata import parse_email
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bisect_perf.environments.pythons import markers
from bisect_perf.history.wheel import needs
from bisect_perf.model import Point, moved_pins
from bisect_perf.profiles import companions

Needs = dict[tuple[str, str], list[Requirement]]
"""The requirements of each release, by its name and version."""


def installed_needs(point: Point, folder: Path) -> Needs:
    pins, found = dict(point.pins), {}
    for path in folder.glob("*.dist-info/METADATA"):
        metadata = parse_email(path.read_bytes())[0]
        if (name := canonicalize_name(metadata["name"])) in pins:
            found[str(name), pins[name]] = needs(metadata, markers(point.python))
    return found


def conflicts(point: Point, known: Needs) -> set[tuple[str, str, str, str | None]]:
    """Each unmet requirement: who needs it, at what version, what it needs, and that one's version."""
    pins = dict(point.pins)
    return {
        (name, version, need.name, pins.get(need.name))
        for name, version in point.pins
        for need in known.get((name, version), ())
        if need.name not in pins or not need.specifier.contains(pins[need.name], prereleases=True)
    }


class Upgrade:
    def __init__(self, before: Point, after: Point, known: Needs) -> None:
        self.before, self.after, self.known = before, after, known
        # What is wrong at an end has been seen to run, so it is no reason to avoid a set.
        self._tolerated = conflicts(before, known) | conflicts(after, known)

    def is_consistent(self, point: Point) -> bool:
        return conflicts(point, self.known) <= self._tolerated

    def overrides(self, name: str) -> bool:
        """Whether an end runs although a requirement of this package's, or one on it, is not met."""
        return any(name in (needer, needed) and version for needer, _, needed, version in self._tolerated)

    def moved(self, point: Point, names: Iterable[str]) -> Point:
        """The point with these packages at their new versions, and with all that must move along."""
        target, moving = dict(self.after.pins), set(names)
        while True:
            point = point.repinned({name: target.get(name) for name in moving})
            unmet = conflicts(point, self.known) - self._tolerated
            dragged = {name for needer, _, needed, _ in unmet for name in (needer, needed)}
            for leader, companion in companions().items():
                dragged |= {leader, companion.name} if {leader, companion.name} & moving else set()
            if dragged <= moving:
                return point
            moving |= dragged

    def chain(self, start: Point | None = None, first: Sequence[str] = ()) -> list[Point]:
        """Consistent sets from `start` (the old one) to the new one, by the smallest moves there are.

        The packages in `first` move before all others, in that order.
        """
        points = [start or self.before]
        for name in first:
            if (moved := self.moved(points[-1], [name])) != points[-1]:
                points.append(moved)
        while left := moved_pins(points[-1], self.after):
            moves = (self.moved(points[-1], [change.package]) for change in left)
            points.append(min(moves, key=lambda point: len(moved_pins(points[-1], point))))
        return points
