"""Choosing what to look for next, and where, from what the confirmed steps leave unexplained.

The quantiles and shares here trade processes against missed steps. They are empirical, justified only by the
calibration, and the error bound does not depend on them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bisect_perf.model import stretch
from bisect_perf.search.compare import screen, second_look
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Findings, Span, Step, fast_first
from bisect_perf.search.guilt import Guilt
from bisect_perf.search.requests import HasTime, Search
from bisect_perf.search.reversals import Reversals
from bisect_perf.stats.noise import PLAIN_TO_SEE

_TO_SEE_WHAT_IS_LEFT = 8  # Processes for each worker after a step, and as many again while a step looks likely.
_MUCH_LEFT = math.log(1.4)  # Noise seldom leaves this much, and a step of this size is quick to find.
_LEFT_OF_THE_WHOLE = math.log(1.5)  # A process does much besides what was asked for, so a little of it always changes.


@dataclass(frozen=True)
class _Goal:
    """A step to seek, whose log is about `size`."""

    benchmark: str
    sign: int
    size: float


class Remainder:
    """The spans that are left, each with the benchmarks and signs that it has been searched for."""

    def __init__(self, evidence: Evidence, findings: Findings) -> None:
        self._evidence, self._findings, self._smallest = evidence, findings, evidence.settings.smallest
        self._searched: dict[Span, set[tuple[str, int]]] = {findings.whole: set()}
        self._current = findings.whole
        self._reversals, self._guilt = Reversals(evidence, findings), Guilt(evidence, findings)
        self._last_step_at = 0  # A count of processes.
        self._pursued = ""  # The benchmark of the latest span.

    def next_span(self) -> Search[tuple[Span, str, int] | None]:
        """A span that shows a step, with the step's benchmark and sign."""
        while True:
            self._pursued = ""
            if goal := self._clear_goal() or (yield from self._goal_after_more_samples()):
                self._pursued = goal.benchmark
                span = max(self._left(goal), key=lambda span: self._expected_step(span, goal))
                if hidden := (yield from self._hidden_rise(span, goal)):
                    return self._split(span, *hidden, goal.benchmark, goal.sign)
                shown = yield from self._shows_step(span, goal)
                self._searched[span].add((goal.benchmark, goal.sign))
                if shown:
                    self._current = span
                    return span, goal.benchmark, goal.sign
            elif reversal := (yield from self._reversals.find(list(self._searched))):
                return self._split(
                    reversal.within, reversal.span, reversal.rest, reversal.benchmark, -self._findings.sign
                )
            elif whole := self._unexplained_whole_run():
                self._findings.changed.append(whole)
            else:
                return None

    @property
    def has_culprit(self) -> bool:
        """Whether the benchmark of the latest span has one already."""
        return self._findings.has_culprit(self._pursued)

    def is_worth_more(self) -> Search[bool]:
        """Once the culprits explain most of a benchmark's slowdown, the rest gets only a share of the time.

        They do not if much is left, or if so much is missing that one of them may have been undone. That is judged
        anew each time, since the first estimate rests on few values.
        """
        evidence, findings, name = self._evidence, self._findings, self._pursued
        if not self.has_culprit or (yield HasTime()) or not (left := findings.residual(name)):
            return True
        least = min(abs(evidence.rise(*step.pair, name) or 0.0) for step in findings.steps_in(name))
        return not -least / 2 < left.quantile(0.5) < _MUCH_LEFT

    def give_up(self) -> None:
        """Seek no further step in the benchmark of the latest span."""
        self._findings.given_up.add(self._pursued)

    def _split(
        self, within: Span, span: Span, rest: Sequence[Span], benchmark: str, sign: int
    ) -> tuple[Span, str, int]:
        """Turn to one part of a span, and leave the rest for later."""
        del self._searched[within]
        self._current = span
        self._searched |= {each: set() for each in rest} | {span: {(benchmark, sign)}}
        return span, benchmark, sign

    def _hidden_rise(self, span: Span, goal: _Goal) -> Search[tuple[Span, list[Span]] | None]:
        """A mended step's repair may lie in the same span as a later rise, and cancel it between the span's ends."""
        mended = self._guilt.mended_before(span, goal.benchmark)
        if not mended or goal.sign != self._findings.sign or span.unless:
            return None
        return (yield from self._guilt.rise_without(mended, span, goal.benchmark))

    def exclude(self, step: Step, found_in: Span, rest: Sequence[Span]) -> Search[None]:
        """Replace the latest span by its parts, and try the step at BAD. Its span stays open to other benchmarks."""
        del self._searched[self._current]
        names = (*step.benchmarks, *self._evidence.whole_run)
        self._searched[found_in] = {(name, sign) for name in names for sign in (1, -1)}
        self._searched |= {span: set() for span in rest}
        if self._findings.is_rise(step):
            if any(span.place > found_in.place for span in self._searched):
                yield from self._guilt.try_undoing(step)
            else:  # Nothing comes after it that could have mended it.
                self._findings.guilty |= {(step.pair, name) for name in step.benchmarks}
        self._last_step_at = self._evidence.processes

    def _unexplained_whole_run(self) -> str | None:
        """A time of the whole run of which the steps plainly leave much, unless one is being followed already."""
        evidence, findings = self._evidence, self._findings
        if not findings.steps or set(evidence.whole_run) & set(findings.changed):
            return None
        for name in evidence.whole_run:
            left = findings.residual(name)
            if left and left.quantile(0.5) >= _LEFT_OF_THE_WHOLE and left.quantile(0.01) > self._smallest:
                return name
        return None

    def _left(self, goal: _Goal) -> list[Span]:
        if goal.benchmark in self._findings.given_up:
            return []
        return [span for span, searched in self._searched.items() if (goal.benchmark, goal.sign) not in searched]

    def _clear_goal(self) -> _Goal | None:
        """A benchmark in which a step is clearly left, in the direction sought or else in the other."""
        sign, goals = self._findings.sign, []
        for name in self._findings.changed:
            left = self._findings.residual(name)
            if not self._findings.has_culprit(name):
                goals.append(_Goal(name, sign, self._smallest))
            elif left and left.quantile(0.03) > self._smallest / 2:
                goals.append(_Goal(name, sign, left.quantile(0.5)))
            elif left and left.quantile(0.99) < -self._smallest and not self._findings.is_secondary(name):
                goals.append(_Goal(name, -sign, -left.quantile(0.5)))
        goals.sort(key=lambda goal: goal.sign != sign)
        return next((goal for goal in goals if self._left(goal)), None)

    def _goal_after_more_samples(self) -> Search[_Goal | None]:
        """Sample what the steps leave, while it could be either nothing or a step. Only a plain one is searched."""
        evidence, findings = self._evidence, self._findings
        allowed = _TO_SEE_WHAT_IS_LEFT * evidence.settings.width
        for name in (name for name in findings.changed if self._left(_Goal(name, findings.sign, 0.0))):
            pooled = evidence.programs.differ(*findings.whole.pair, name)
            while left := findings.residual(name, pooled):
                taken = evidence.processes - self._last_step_at
                may_be_large = taken < allowed and left.quantile(0.99) >= 2 * self._smallest
                looks_like_a_step = left.quantile(0.5) > 0.7 * self._smallest
                if left.quantile(0.03) > (0.0 if looks_like_a_step else self._smallest / 2):
                    return _Goal(name, findings.sign, left.quantile(0.5))
                point = findings.terms(findings.residual_pairs(name), name, pooled)[left.least_certain]
                goes_on = may_be_large or (looks_like_a_step and taken < 2 * allowed)
                if not goes_on or not evidence.usable(point, name):
                    break
                yield from evidence.probe(
                    [point] * evidence.settings.together, name, "checking whether the culprits explain all of it"
                )
        return self._clear_goal()

    def _expected_step(self, span: Span, goal: _Goal) -> float:
        if self._evidence.programs.same(*span.pair, goal.benchmark):
            return 0.0
        rise = self._evidence.rise(*span.pair, goal.benchmark)
        elsewhere = sum(self._evidence.rise(*pair, goal.benchmark) or 0.0 for pair in span.unless)
        # With nothing measured yet, releases are likelier than the commits beside a culprit.
        return goal.size / (2 + len(span.enclosing)) if rise is None else goal.sign * (rise - elsewhere)

    def _shows_step(self, span: Span, goal: _Goal) -> Search[bool]:
        if span is self._findings.whole and goal.sign == self._findings.sign:
            return True  # Comparing the ends has shown it.
        pair, purpose = fast_first(span.pair, goal.sign), f"checking {stretch(*span.pair)}"
        size = max(min(goal.size, PLAIN_TO_SEE) * 0.7, self._smallest)
        if not (yield from screen(self._evidence, pair, goal.benchmark, purpose, size)):
            return False
        evidence, benchmark = self._evidence, goal.benchmark
        for other in (fast_first(other, goal.sign) for other in span.unless):
            shown = yield from second_look(evidence, other, benchmark, purpose)
            if shown or not all(evidence.usable(point, benchmark) for point in other):
                return False
        return True
