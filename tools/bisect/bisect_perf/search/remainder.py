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
from bisect_perf.search.requests import Search
from bisect_perf.search.reversals import Reversals
from bisect_perf.stats.noise import PLAIN_TO_SEE

_TENTATIVE_PROCESSES = 16  # For each worker, after each step. Most searches have no further step, and all pay this.
_MUCH_LEFT = math.log(1.4)  # Noise seldom leaves this much, and a step of this size is quick to find.
_ALWAYS_WORTH_SECONDS = 60.0  # Of processes, however quickly the first step was found.
_LEFT_OF_THE_WHOLE = math.log(1.5)  # A process does much besides what was asked for, so a little of it always changes.


@dataclass(frozen=True)
class _Goal:
    """A step to seek, whose log is about `size`. It is `tentative` if noise may be all there is to it."""

    benchmark: str
    sign: int
    size: float
    tentative: bool = False


class Remainder:
    """The spans that are left, each with the benchmarks and signs that it has been searched for."""

    def __init__(self, evidence: Evidence, findings: Findings) -> None:
        self._evidence, self._findings, self._smallest = evidence, findings, evidence.settings.smallest
        self._searched: dict[Span, set[tuple[str, int]]] = {findings.whole: set()}
        self._glanced: set[tuple[Span, str, int]] = set()  # Screened for a tentative goal, perhaps too briefly.
        self._current = findings.whole
        self._reversals, self._guilt = Reversals(evidence, findings), Guilt(evidence, findings)
        self._first_step_took = self._last_step_at = self._tentative_until = 0  # Counts of processes.
        self._pursued = ""  # The benchmark of the latest span.

    def next_span(self) -> Search[tuple[Span, str, int] | None]:
        """A span that shows a step, with the step's benchmark and sign."""
        while True:
            self._pursued = ""
            if goal := self._clear_goal() or (yield from self._tentative_goal()):
                self._pursued = goal.benchmark
                span = max(self._left(goal), key=lambda span: self._expected_step(span, goal))
                if hidden := (yield from self._hidden_rise(span, goal)):
                    return self._split(span, *hidden, goal.benchmark, goal.sign)
                shown = yield from self._shows_step(span, goal)
                self._glanced.add((span, goal.benchmark, goal.sign))
                if shown or not goal.tentative:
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

    def is_worth_more(self) -> bool:
        """Once the culprits explain most of a benchmark's slowdown, the rest gets as many processes as the first took.

        They do not if much is left, or if so much is missing that one of them may have been undone. That is judged
        anew each time, since the first estimate rests on few values.
        """
        evidence, findings, name = self._evidence, self._findings, self._pursued
        if not findings.has_culprit(name):
            return True
        seconds = max(evidence.seconds_per_sample(name), 0.01) / evidence.settings.width
        spent = (evidence.processes - self._last_step_at) / max(self._first_step_took, _ALWAYS_WORTH_SECONDS / seconds)
        if spent < 1 or not (left := findings.residual(name)):
            return True
        least = min(abs(evidence.rise(*step.pair, name) or 0.0) for step in findings.steps_in(name))
        return not -least / 2 < left.quantile(0.5) < (_MUCH_LEFT if spent < 2 else PLAIN_TO_SEE)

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
        if not mended or goal.tentative or goal.sign != self._findings.sign or span.unless:
            return None
        return (yield from self._guilt.rise_without(mended, span, goal.benchmark))

    def exclude(self, step: Step, found_in: Span, rest: Sequence[Span]) -> Search[None]:
        """Replace the latest span by its parts, and try the step at BAD. Its span stays open to other benchmarks."""
        del self._searched[self._current]
        names = (*step.benchmarks, *self._evidence.whole_run)
        self._searched[found_in] = {(name, sign) for name in names for sign in (1, -1)}
        self._searched |= {span: set() for span in rest}
        self._first_step_took = self._first_step_took or self._evidence.processes
        if self._findings.is_rise(step):
            if any(span.place > found_in.place for span in self._searched):
                yield from self._guilt.try_undoing(step)
            else:  # Nothing comes after it that could have mended it.
                self._findings.guilty |= {(step.pair, name) for name in step.benchmarks}
        self._last_step_at = self._evidence.processes
        self._tentative_until = self._last_step_at + _TENTATIVE_PROCESSES * self._evidence.settings.width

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
        key = (goal.benchmark, goal.sign)
        spans = [span for span, searched in self._searched.items() if key not in searched]
        return [span for span in spans if not (goal.tentative and (span, *key) in self._glanced)]

    def _clear_goal(self) -> _Goal | None:
        """A benchmark in which a step is clearly left, in the direction sought or else in the other."""
        sign, goals = self._findings.sign, []
        for name in self._findings.changed:
            left = self._findings.residual(name)
            if not self._findings.has_culprit(name):
                goals.append(_Goal(name, sign, self._smallest))
            elif left and left.quantile(0.03) > self._smallest / 2:
                goals.append(_Goal(name, sign, left.quantile(0.5)))
            elif left and left.quantile(0.99) < -self._smallest:
                goals.append(_Goal(name, -sign, -left.quantile(0.5)))
        goals.sort(key=lambda goal: goal.sign != sign)
        return next((goal for goal in goals if self._left(goal)), None)

    def _tentative_goal(self) -> Search[_Goal | None]:
        """A benchmark in which more samples suggest a further step. Half of the processes are kept for screening."""
        evidence, findings = self._evidence, self._findings
        until = self._tentative_until - _TENTATIVE_PROCESSES // 2 * evidence.settings.width
        for name in (name for name in findings.changed if self._left(_Goal(name, findings.sign, 0.0, tentative=True))):
            pooled = evidence.programs.differ(*findings.whole.pair, name)
            # Sample for as long as the residual could be either nothing or a large step.
            while (left := findings.residual(name, pooled)) and evidence.processes < until:
                if left.quantile(0.03) > self._smallest / 4 or left.quantile(0.99) < 2 * self._smallest:
                    break
                point = findings.terms(findings.residual_pairs(name), name, pooled)[left.least_certain]
                if not evidence.usable(point, name):
                    break
                yield from evidence.probe([point] * evidence.settings.together, name, "looking for more steps")
            if clear := self._clear_goal():
                return clear
            if left and left.quantile(0.5) > 0.7 * self._smallest and evidence.processes < self._tentative_until:
                return _Goal(name, findings.sign, left.quantile(0.5), tentative=True)
        return None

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
        until = self._tentative_until if goal.tentative else None
        if not (yield from screen(self._evidence, pair, goal.benchmark, purpose, size, until)):
            return False
        evidence, benchmark = self._evidence, goal.benchmark
        for other in (fast_first(other, goal.sign) for other in span.unless):
            shown = yield from second_look(evidence, other, benchmark, purpose)
            if shown or not all(evidence.usable(point, benchmark) for point in other):
                return False
        return True
