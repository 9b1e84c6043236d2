"""The record of a search: the steps that it has confirmed, what they leave unexplained, and the answer."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bisect_perf.model import Change, Line, Point
from bisect_perf.search.compare import Comparison
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Pair
from bisect_perf.stats.noise import Contrast, contrast

PLAIN_TO_SEE = math.log(1.8)  # About the reach of the noise. A still larger step is hardly easier to see.
_ROUNDING = 0.004  # A ratio that prints as 1.20× must not be set aside for being less than 1.2×.


def fast_first(pair: Pair, sign: int) -> Pair:
    return pair if sign > 0 else (pair[1], pair[0])


@dataclass(frozen=True, eq=False)
class Span:
    """A stretch of a line, in history order. `place` sorts spans of different lines; `enclosing` is as in `Step`."""

    points: tuple[Point, ...]
    weights: tuple[float, ...]
    enclosing: tuple[Pair, ...] = ()
    place: tuple[int, ...] = (0,)

    @classmethod
    def of(cls, line: Line) -> "Span":
        return cls(line.points, line.weights or (1.0,) * (len(line.points) - 1))

    @property
    def pair(self) -> Pair:
        return self.points[0], self.points[-1]

    @property
    def last(self) -> int:
        return len(self.points) - 1

    def part(self, low: int, high: int) -> "Span":
        place = (*self.place[:-1], self.place[-1] + low)
        return Span(self.points[low : high + 1], self.weights[low:high], self.enclosing, place)

    def outside(self, low: int, high: int) -> list["Span"]:
        return [self.part(a, b) for a, b in ((0, low), (high, self.last)) if a < b]


@dataclass(frozen=True)
class Suspect:
    """A span that is thought to hold a step. It becomes a `Step` once it is confirmed."""

    span: Span
    benchmark: str
    sign: int
    doubted_merge: bool = False
    gradual: bool = False


@dataclass(frozen=True)
class Step:
    """A confirmed change from the first of `points` to the last."""

    points: tuple[Point, ...]
    enclosing: tuple[Pair, ...]
    """The pairs of coarser lines that enclose it, outermost first: two releases, say, and then a merge."""
    changes: tuple[Change, ...] = ()
    doubted_merge: bool = False
    """It is a merge, and its other parent was not shown to be innocent."""
    gradual: bool = False
    """The cost rises over many of its changes."""

    @property
    def pair(self) -> Pair:
        return self.points[0], self.points[-1]

    @property
    def benchmarks(self) -> set[str]:
        return {change.benchmark for change in self.changes}


@dataclass(frozen=True)
class Answer:
    ends: tuple[Comparison, ...] = ()
    steps: tuple[Step, ...] = ()
    minor: tuple[Step, ...] = ()
    """Steps that measure less than the smallest of interest, beside others that do not."""
    undone: tuple[Step, ...] = ()
    """Steps the other way, which take back some of `steps` before the last point."""
    unresolved: dict[str, float] = field(default_factory=dict)
    """By benchmark, the ratio between the ends that the steps leave unexplained."""
    skipped: dict[Point, str] = field(default_factory=dict)
    narrowed: Step | None = None
    """If time ran out while a step was being sought, the unconfirmed range that was left."""
    out_of_time: bool = False


class Findings:
    def __init__(self, evidence: Evidence, whole: Span, sign: int) -> None:
        self.whole, self.sign, self._evidence = whole, sign, evidence
        self.changed: list[str] = []  # The benchmarks that differ between the ends, the cheapest to search first.
        self.steps: dict[Pair, Step] = {}
        self._places: dict[Pair, tuple[int, ...]] = {}
        self._ends: tuple[Comparison, ...] = ()

    def set_ends(self, ends: Mapping[str, Comparison]) -> None:
        self._ends = tuple(end if self.sign > 0 else end.inverted() for end in ends.values())
        ratios = {name: end.change.ratio for name, end in ends.items() if end.verdict == "slower" and end.change}
        # The samples that it takes to see a step fall with the square of its size.
        seconds = self._evidence.seconds_per_sample
        self.changed = sorted(ratios, key=lambda name: seconds(name) / min(math.log(ratios[name]), PLAIN_TO_SEE) ** 2)

    def add(self, suspect: Suspect, changes: Sequence[Change]) -> Step:
        """Record a step. One that is confirmed again, in other benchmarks, gains their changes."""
        span = suspect.span
        step = self.steps.get(span.pair, Step(span.points, span.enclosing, (), suspect.doubted_merge, suspect.gradual))
        new = (change for change in changes if change.benchmark not in step.benchmarks)
        self.steps[span.pair], self._places[span.pair] = replace(step, changes=(*step.changes, *new)), span.place
        return self.steps[span.pair]

    def steps_in(self, benchmark: str) -> list[Step]:
        return [step for step in self.steps.values() if benchmark in step.benchmarks]

    def residual_terms(self, benchmark: str, pooled: bool) -> list[Point]:
        """The points whose levels add up to the residual, then as many that are taken off. Shared ones cancel."""
        steps = (fast_first(step.pair, -self.sign) for step in self.steps_in(benchmark))
        taken, added = (
            Counter(self._evidence.programs.same_program(point, benchmark)[0] if pooled else point for point in side)
            for side in zip(fast_first(self.whole.pair, self.sign), *steps, strict=True)
        )
        return [*(added - taken).elements(), *(taken - added).elements()]

    def residual(self, benchmark: str, pooled: bool = False) -> Contrast | None:
        """The log of the ends' ratio less those of the steps, or None if the steps cover the whole line.

        With `pooled`, points with one program count as one point, which may only steer.
        """
        values = self._evidence.pooled_logs if pooled else self._evidence.logs
        groups = [values(point, benchmark) for point in self.residual_terms(benchmark, pooled)]
        half = len(groups) // 2
        return contrast(groups[:half], groups[half:], self._evidence.settings.smallest) if groups else None

    def answer(self) -> Answer:
        smallest = self._evidence.settings.smallest
        steps = sorted(self.steps.values(), key=lambda step: self._places[step.pair])
        sought = [step for step in steps if (step.changes[0].ratio > 1) == (self.sign > 0)]
        major = [step for step in sought if any(abs(math.log(c.ratio)) >= smallest - _ROUNDING for c in step.changes)]
        # A benchmark that differs between the ends keeps its steps if it has no larger one.
        explained = {name for step in major for name in step.benchmarks}
        minor = [step for step in sought if step not in major and step.benchmarks <= explained]
        unresolved = {}
        for name in self.changed:
            left = self.residual(name)
            if left and (not self.steps_in(name) or left.quantile(0.1) >= smallest):
                unresolved[name] = math.exp(self.sign * left.quantile(0.5))
        return Answer(
            ends=self._ends,
            steps=tuple(step for step in sought if step not in minor),
            minor=tuple(minor),
            undone=tuple(step for step in steps if step not in sought),
            unresolved=unresolved,
            skipped=self._evidence.skipped,
        )
