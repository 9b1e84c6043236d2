"""A culprit is guilty at BAD: undoing it there gives time back.

A slowdown, its repair and another slowdown of the same size look like the first one alone, so nothing else would tell
them apart. Where the undo is no test, `reversals` looks at the changes that edited the step's lines.

An undo should give back the lesser of the step's ratio and the share of BAD's cost that its added seconds make up. If
it gives nothing back at BAD, and does at the step itself, the step was mended in other lines. The later revisions are
then bisected with it undone, where the repair cannot hide the next step. That is confirmed on the real revisions.
"""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from bisect_perf.model import Line, Outlook, Pair, Point, stretch
from bisect_perf.model.samples import over_limit
from bisect_perf.search.compare import compare, screen, second_look
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Findings, Span, Step, fast_first
from bisect_perf.search.locate import by_posterior_median
from bisect_perf.search.requests import Refine, Search, Without
from bisect_perf.stats.noise import PLAIN_TO_SEE
from bisect_perf.stats.thresholds import CONFIRMED, DIFFERENT

Outcome = Literal["gives back", "nothing back", "no test"]

_NEARLY = 0.8  # The share of what is expected that a test looks for, since a step's ratio leans high.
_BEYOND_NOISE = math.log(2.5)  # Noise does not put every value of one point this far above every value of another.
_FIRST_RUNS = 2  # Of each side, in alternation, so that a burst would hit both.


def _expected(step_ratio: float, before: float, after: float, at_bad: float) -> float:
    """The log of what an undo should change at BAD. Later steps may have multiplied the step's cost, or added to it."""
    undone = at_bad - (after - before)
    return min(abs(math.log(step_ratio)), abs(math.log(at_bad / undone)) if undone > 0 else math.inf)


class Guilt:
    def __init__(self, evidence: Evidence, findings: Findings) -> None:
        self._evidence, self._findings, self._sign = evidence, findings, findings.sign

    def _without(self, step: Step, point: Point) -> Search[Point | None]:
        undone: Point | None = yield Without(step.pair, point)
        if undone and undone not in step.pair:
            self._evidence.made_up.add(undone)
        return undone

    def try_undoing(self, step: Step) -> Search[None]:
        """Record whether a rise is guilty at BAD, or was mended. One benchmark in which it is guilty is enough."""
        evidence, findings, bad = self._evidence, self._findings, self._findings.whole.points[-1]
        for name in (name for name in findings.changed if name in step.benchmarks):
            key = (step.pair, name)
            is_as_at_bad = evidence.same_code(step.pair[1], bad) or evidence.programs.same(step.pair[1], bad, name)
            if key in findings.guilty or is_as_at_bad:
                findings.guilty.add(key)
                return
            if key in findings.mended:
                continue
            outcome = yield from self._at_bad(step, name)
            if outcome == "gives back":
                findings.guilty.add(key)
            if outcome != "nothing back":
                return
            findings.mended.add(key)

    def _at_bad(self, step: Step, benchmark: str) -> Search[Outcome]:
        evidence, (_, culprit), bad = self._evidence, step.pair, self._findings.whole.points[-1]
        change = next(change for change in step.changes if change.benchmark == benchmark)
        at_bad = change.after * math.exp(evidence.rise(culprit, bad, benchmark) or 0.0)
        size = _expected(change.ratio, change.before, change.after, at_bad)
        if size < evidence.settings.smallest / 2 or not (undone := (yield from self._without(step, bad))):
            return "no test"
        purpose = f"undoing {stretch(*step.pair)} at {bad}"
        outcome = yield from self._compare((undone, bad), benchmark, size, purpose)
        if outcome != "nothing back":
            return outcome
        # An undo that misses the cause, as when that lies in a file which the build makes, gives nothing anywhere.
        if not (undone := (yield from self._without(step, culprit))):
            return "no test"
        purpose = f"undoing {stretch(*step.pair)} at {culprit}"
        there = yield from self._compare((undone, culprit), benchmark, abs(math.log(change.ratio)), purpose)
        return "nothing back" if there == "gives back" else "no test"

    def _compare(self, points: Pair, benchmark: str, size: float, purpose: str) -> Search[Outcome]:
        """`points` are one with the step undone, and the same with it."""
        evidence, pair, smallest = self._evidence, fast_first(points, self._sign), self._evidence.settings.smallest
        for point in points * _FIRST_RUNS:
            yield from evidence.measure([point], [benchmark], purpose)
            if not evidence.usable(point, benchmark):
                return "no test"
        fast, slow = (evidence.singles(point, benchmark) for point in pair)
        finished = not any(map(over_limit, evidence.samples(pair[0], benchmark)))
        if finished and min(len(fast), len(slow)) >= _FIRST_RUNS and min(slow) - max(fast) >= _BEYOND_NOISE:
            return "gives back"
        # All that is expected is quick to prove. If that is not there, a part of it may still be worth a culprit.
        whole = min(_NEARLY * size, PLAIN_TO_SEE)
        tests = [(whole, DIFFERENT)] if whole > 1.5 * smallest else []
        for least, proof in (*tests, (min(whole, smallest), CONFIRMED)):
            found = yield from compare(
                evidence, pair, [benchmark], purpose, main=benchmark, proof=proof, min_change=math.expm1(least)
            )
            if (result := found[benchmark]).verdict == "slower":
                return "gives back"
            if result.verdict == "unclear" and result.doubt != "noise":
                return "no test"
        most = result.change and result.change.interval[1]
        return "nothing back" if result.verdict != "unclear" or (most and math.log(most) < whole) else "no test"

    def mended_before(self, span: Span, benchmark: str) -> Step | None:
        """The latest step before a span whose repair has not been located, and so may hide a rise in the span."""
        findings = self._findings
        unlocated = [pair for pair in findings.unlocated(benchmark) if findings.places[pair] < span.place]
        return findings.steps[max(unlocated, key=findings.places.__getitem__)] if unlocated else None

    def rise_without(self, step: Step, span: Span, benchmark: str) -> Search[tuple[Span, list[Span]] | None]:
        """The change that holds a rise once a mended step is undone throughout, and the spans around it.

        Without the step, its repair is no reversal either, so the rise can be found by bisection. This only steers.
        """
        evidence, purpose = self._evidence, f"checking {stretch(*span.pair)} without {stretch(*step.pair)}"
        points = []
        for point in span.points:
            if not (undone := (yield from self._without(step, point))):
                return None
            points.append(undone)
        ends = fast_first((points[0], points[-1]), self._sign)
        shown = yield from screen(evidence, ends, benchmark, purpose)
        if not (shown or (yield from second_look(evidence, ends, benchmark, purpose))):
            return None
        prior = np.array(span.weights[:: self._sign])
        low, high = yield from by_posterior_median(
            evidence, points[:: self._sign], prior, benchmark, lambda *_: Outlook()
        )
        low, high = (low, high) if self._sign > 0 else (span.last - high, span.last - low)
        change, rest = span.part(low, high), span.outside(low, high)
        # A release or a merge may hold the repair as well.
        line: Line | None = yield Refine(*change.pair)
        branches: Sequence[Span] = change.branches(line) if line else []
        for branch in branches:
            if line and branch.last and (inner := (yield from self.rise_without(step, branch, benchmark))):
                return inner[0], [*inner[1], *rest, *(change.beside(branch, branches) if line.merged else ())]
        return change, rest
