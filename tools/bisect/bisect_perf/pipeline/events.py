"""Telling of a search's steps while it runs. It asks git for a subject and no more, since the timings go on."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from bisect_perf.errors import BisectPerfError
from bisect_perf.history.package import Packages
from bisect_perf.lines.refinement import leaders
from bisect_perf.model import Line, Point, Revision, moves
from bisect_perf.report.phrases import times
from bisect_perf.search.requests import Event
from bisect_perf.system.text import some

_MOST_PINS = 5  # A line is read at a glance, and the report has them all.
_ENDINGS = {"cleared": " did not hold up on new samples", "undone": " is cancelled by a later change"}


@dataclass(frozen=True)
class ProgressReporter:
    """It stands between a search and its `refiner`, and so learns which release each commit leads to."""

    packages: Packages
    refiner: Callable[[Point, Point], Line | None]
    tell: Callable[[str, str], None]
    _releases: dict[Revision | None, str | None] = field(default_factory=dict)

    def refine(self, before: Point, after: Point) -> Line | None:
        line = self.refiner(before, after)
        if line and after.revision and before.revision != after.revision:
            release = after.revision.version or self._releases.get(after.revision)
            self._releases.update((p.revision, release) for each in (line, *line.siblings) for p in each.points[1:])
        return line

    def _revisions(self, old: Revision, new: Revision, alone: bool) -> str:
        if not new.commit:
            return f"{new.package} {old} → {new}"
        name = f"{new.package} {old}..{new}"
        if alone:
            name = f"{new.package} {new}"
            with suppress(BisectPerfError):
                name += f' "{self.packages.get(new.package).history().commit(new.commit).subject}"'
        return f"{name} (in {release})" if (release := self._releases.get(new)) else name

    def _name(self, points: tuple[Point, ...]) -> str:
        before, after = points[0], points[-1]
        pins = leaders(moves(before, after))
        names = [str(pin) for pin in pins]
        if before.revision and after.revision and before.revision != after.revision:
            names.insert(0, self._revisions(before.revision, after.revision, len(points) == 2 and not pins))
        return some(names, _MOST_PINS)

    def hear(self, event: Event) -> None:
        size = f", {times(event.ratio)}" if event.ratio and event.state in ("suspect", "confirmed") else ","
        ending = _ENDINGS.get(event.state, f"{size} in {event.benchmark}")
        self.tell(event.state, self._name(event.points) + ending)
