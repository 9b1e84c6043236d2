"""The stretches of history that a search has yet to account for."""

from dataclasses import dataclass, field

from bisect_perf.model import Line, Point
from bisect_perf.search.residual import Pair


@dataclass
class Span:
    """A stretch of a line, in history order."""

    points: tuple[Point, ...]
    weights: tuple[float, ...]
    trail: tuple[Pair, ...] = ()
    place: tuple[int, ...] = (0,)
    """Sorts spans of different lines into history order."""
    cleared: set[tuple[str, int]] = field(default_factory=set)
    """The benchmarks, each with the sign of a step, that it has been searched for."""

    @classmethod
    def of(cls, line: Line) -> "Span":
        return cls(line.points, line.weights or (1.0,) * (len(line.points) - 1))

    @property
    def pair(self) -> Pair:
        return self.points[0], self.points[-1]

    def part(self, low: int, high: int) -> "Span":
        place = (*self.place[:-1], self.place[-1] + low)
        return Span(self.points[low : high + 1], self.weights[low:high], self.trail, place)
