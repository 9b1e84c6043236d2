"""Checking that each step is still there at the last point.

A slowdown, its revert and another slowdown of the same size leave no residual, so nothing else would lead the search to
the revert. Two things can: a later change that undoes the step's edits, and a dip in the cost after the step. Both only
steer. The fall that they point to is located and confirmed like any step, and `Findings.cancelled` does the rest.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from bisect_perf.model import Line, stretch
from bisect_perf.search.compare import screen, second_look
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Findings, Span, Step, fast_first
from bisect_perf.search.requests import Pair, Refine, Search, Undoing
from bisect_perf.stats.noise import PLAIN_TO_SEE

_PROBING_SECONDS = 12.0  # For each step. Most searches have no dip, and all pay this.
_BUILD_SECONDS = {False: 1.0, True: 12.0}  # What a new point is taken to cost besides its process, if compiled or not.
_MOST_UNDOINGS = 3  # For each step. A revert undoes more of it than any other change does, so it comes first.
_A_REVERT = 0.5  # A change that undoes this share of the edits is always tried, and a lesser one if there is time.
_DEPTH = 0.6  # The share of a step, in logs, that a dip must reach. A revert takes all of it, and noise seldom half.
_MOST_WEIGHING = 24  # The probes that may go to learning how much of a rise a fall leaves.


@dataclass(frozen=True)
class Fall:
    """`span` seems to hold a fall. Together with `rest`, it makes up `within`."""

    within: Span
    span: Span
    rest: Sequence[Span]
    benchmark: str


class Falls:
    def __init__(self, evidence: Evidence, findings: Findings) -> None:
        self._evidence, self._findings = evidence, findings
        self._checked: set[tuple[Pair, str]] = set()
        self._tried: set[Pair] = set()
        self._seconds_left: dict[Pair, float] = {}

    def find(self, spans: Sequence[Span]) -> Search[Fall | None]:
        """The next sign, among the spans that are left, that a rise which still stands was taken back."""
        findings = self._findings
        for step in findings.in_order():
            # The cheapest of its benchmarks will do, since a revert takes the step back in all of them.
            benchmark = next(name for name in findings.changed if name in step.benchmarks)
            if (step.pair, benchmark) in self._checked or not findings.is_rise(step, benchmark):
                continue
            if step.pair not in findings.cancelled(benchmark):
                later = [span for span in spans if span.place > findings.places[step.pair] and not span.unless]
                later = [span for span in later if span.pair not in findings.steps]
                for look in (self._by_edits, self._by_dips):
                    if fall := (yield from look(step, benchmark, later)):
                        return fall
                self._checked.add((step.pair, benchmark))
        return None

    def _by_edits(self, step: Step, benchmark: str, spans: Sequence[Span]) -> Search[Fall | None]:
        suspects = []
        for span in spans:
            shares: Mapping[int, float] = yield Undoing(step.pair, span.points)
            suspects += [(share, span, position) for position, share in shares.items()]
        suspects.sort(key=lambda suspect: -suspect[0])
        for share, within, position in suspects[:_MOST_UNDOINGS]:
            steady = self._evidence.programs.same(*within.pair, benchmark)
            if share < _A_REVERT and (steady or not self._spend(step, benchmark, within, probes=3)):
                continue
            span, rest = yield from self._finest(step, within, position)
            if steady:  # Only a revert that was itself reverted is left to fear, and one trace would show it.
                yield from self._evidence.trace(span.points[-1:], benchmark, f"tracing {span.points[-1]}")
                if self._evidence.programs.same(within.points[0], span.points[-1], benchmark):
                    continue
            # If the change itself cannot be measured, the nearest points around it that can must do.
            for attempt, beside in ((span, rest), self._widened(within, position, benchmark)):
                if (yield from self._shows_fall(step, benchmark, attempt, expected=share >= _A_REVERT)):
                    return Fall(within, attempt, beside, benchmark)
                if all(self._evidence.usable(point, benchmark) for point in span.pair):
                    break
        return None

    def _widened(self, span: Span, position: int, benchmark: str) -> tuple[Span, list[Span]]:
        measured = self._measured(span, benchmark)
        low, high = max(i for i in measured if i <= position), min(i for i in measured if i > position)
        return span.part(low, high), span.outside(low, high)

    def _finest(self, step: Step, span: Span, position: int) -> Search[tuple[Span, list[Span]]]:
        """The very commit that undoes the edits, and all around it. Its release or merge may slow down again."""
        change, rest = span.part(position, position + 1), span.outside(position, position + 1)
        line: Line | None = yield Refine(*change.pair)
        branches = change.branches(line) if line else []
        for branch in branches:
            shares: Mapping[int, float] = yield Undoing(step.pair, branch.points)
            if line and shares:
                inner, around = yield from self._finest(step, branch, max(shares, key=shares.__getitem__))
                return inner, [*around, *rest, *(change.beside(branch, branches) if line.merged else ())]
        return change, rest

    def _by_dips(self, step: Step, benchmark: str, spans: Sequence[Span]) -> Search[Fall | None]:
        """Look at the points that have values, and halve the widest gaps between them while the time lasts."""
        evidence, sign, depth = self._evidence, self._findings.sign, self._depth(step, benchmark)
        if benchmark in evidence.intermittent:
            return None  # A fast process is no news there.
        spans = [span for span in spans if not evidence.programs.same(*span.pair, benchmark)]
        unseen = [(span, index) for span in spans for index in self._measured(span, benchmark)[1:]]
        while True:
            for span, index in unseen:
                part = span.part(0, index)
                start, there = evidence.hints(part.pair, benchmark)
                # Noise only slows, so the faster values of each point are compared.
                deep = start and there and sign * (np.quantile(there, 0.25) - np.quantile(start, 0.25)) <= -depth
                if deep and (yield from self._shows_fall(step, benchmark, part)):
                    return Fall(span, part, span.outside(0, index), benchmark)
            gaps = [gap for span in spans for gap in self._gaps(span, benchmark)]
            gaps = sorted(gaps, key=lambda gap: -gap[0])[: evidence.settings.width]
            if not gaps or not self._spend(step, benchmark, gaps[0][1]):
                return None
            unseen = [(span, index) for _, span, index in gaps]
            points = [span.points[index] for span, index in unseen]
            yield from evidence.probe(points, benchmark, f"checking that {stretch(*step.pair)} lasts")

    def _measured(self, span: Span, benchmark: str) -> list[int]:
        inner = (i for i in range(1, span.last) if self._evidence.logs(span.points[i], benchmark))
        return [0, *inner, span.last]

    def _gaps(self, span: Span, benchmark: str) -> list[tuple[float, Span, int]]:
        """The weight and the middle of each stretch that has no values inside."""
        below, gaps = np.concatenate([[0.0], np.cumsum(span.weights)]), []
        for low, high in pairwise(self._measured(span, benchmark)):
            inner = np.array([i for i in range(low + 1, high) if self._evidence.usable(span.points[i], benchmark)])
            if len(inner) and not self._evidence.programs.same(span.points[low], span.points[high], benchmark):
                middle = inner[np.abs(below[inner] - (below[low] + below[high]) / 2).argmin()]
                gaps.append((float(below[high] - below[low]), span, int(middle)))
        return gaps

    def _spend(self, step: Step, benchmark: str, span: Span, probes: int = 1) -> bool:
        """Take the cost of some probes from the step's time, if it is there."""
        cost = probes * (self._evidence.seconds_per_sample(benchmark) + _BUILD_SECONDS[span.compiled])
        left = self._seconds_left.get(step.pair, _PROBING_SECONDS) - cost
        if left >= 0:
            self._seconds_left[step.pair] = left
        return left >= 0

    def _depth(self, step: Step, benchmark: str) -> float:
        size = self._findings.sign * (self._evidence.rise(*step.pair, benchmark) or 0.0)
        return max(_DEPTH * size, self._evidence.settings.smallest)

    def _shows_fall(self, step: Step, benchmark: str, span: Span, expected: bool = False) -> Search[bool]:
        """Each span is offered once, so that a fall which cannot be confirmed does not hold the search up.

        Where git makes a fall `expected`, two slow processes in a row must not be enough to dismiss it.
        """
        if span.pair in self._tried:
            return False
        pair, size = fast_first(span.pair, -self._findings.sign), min(self._depth(step, benchmark), PLAIN_TO_SEE)
        purpose = f"checking {stretch(*span.pair)}"
        shown = yield from screen(self._evidence, pair, benchmark, purpose, size)
        if expected and not shown:
            shown = yield from second_look(self._evidence, pair, benchmark, purpose)
        if shown:
            self._tried.add(span.pair)
        return shown


def weigh_falls(evidence: Evidence, findings: Findings) -> Search[None]:
    """For each rise and each fall after it, learn whether the fall undoes its edits, and how much of it is left."""
    smallest = evidence.settings.smallest
    for rise, fall in combinations(findings.in_order(), 2):
        pairs = (rise.pair, fall.pair)
        names = [name for name in findings.changed if name in rise.benchmarks & fall.benchmarks]
        names = [name for name in names if findings.is_rise(rise, name) and not findings.is_rise(fall, name)]
        if not names or pairs in findings.undoes:
            continue
        findings.undoes[pairs] = bool((yield Undoing(rise.pair, fall.pair)))
        for name in names:
            for _ in range(_MOST_WEIGHING):
                left = findings.total(pairs, name)
                if not left or not left.quantile(0.001) < smallest < left.quantile(0.999):
                    break
                point = findings.terms(pairs, name)[left.least_certain]
                yield from evidence.probe([point], name, f"weighing {stretch(*fall.pair)}")
