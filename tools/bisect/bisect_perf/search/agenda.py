"""Choosing what to look for next, and where, from what the confirmed steps leave unexplained.

The quantiles and shares here trade processes against missed steps. They are empirical, justified only by the
calibration, and the error bound does not depend on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bisect_perf.model import stretch
from bisect_perf.search.compare import screen
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import PLAIN_TO_SEE, Findings, Span, Step, fast_first
from bisect_perf.search.requests import Search

_TENTATIVE_PROCESSES = 16  # For each worker, after each step. Most searches have no further step, and all pay this.


@dataclass(frozen=True)
class _Goal:
    """A step to seek, whose log is about `size`. It is `tentative` if noise may be all there is to it."""

    benchmark: str
    sign: int
    size: float
    tentative: bool = False


class Agenda:
    """The spans that are left, each with the benchmarks and signs that it has been searched for."""

    def __init__(self, evidence: Evidence, findings: Findings) -> None:
        self._evidence, self._findings, self._smallest = evidence, findings, evidence.settings.smallest
        self._searched: dict[Span, set[tuple[str, int]]] = {findings.whole: set()}
        self._current = findings.whole
        self._tentative_until = 0  # The count of processes at which tentative goals are given up.

    def next_span(self) -> Search[tuple[Span, str, int] | None]:
        """A span that shows a step, with the step's benchmark and sign."""
        while goal := self._clear_goal() or (yield from self._tentative_goal()):
            self._current = max(self._left(goal.benchmark, goal.sign), key=lambda span: self._expected_step(span, goal))
            self._searched[self._current].add((goal.benchmark, goal.sign))
            if (yield from self._shows_step(self._current, goal)):
                return self._current, goal.benchmark, goal.sign
        return None

    def exclude(self, step: Step, found_in: Span, rest: Sequence[Span]) -> None:
        """Replace the latest span by its parts. That of the step stays open to the other benchmarks."""
        del self._searched[self._current]
        self._searched[found_in] = {(name, sign) for name in step.benchmarks for sign in (1, -1)}
        self._searched |= {span: set() for span in rest}
        self._tentative_until = self._evidence.processes + _TENTATIVE_PROCESSES * self._evidence.settings.width

    def _left(self, benchmark: str, sign: int) -> list[Span]:
        return [span for span, searched in self._searched.items() if (benchmark, sign) not in searched]

    def _clear_goal(self) -> _Goal | None:
        """A benchmark in which a step is clearly left, in the direction sought or else in the other."""
        sign, goals = self._findings.sign, []
        for name in self._findings.changed:
            left = self._findings.residual(name)
            if not self._findings.steps_in(name):
                goals.append(_Goal(name, sign, self._smallest))
            elif left and left.quantile(0.03) > self._smallest / 2:
                goals.append(_Goal(name, sign, left.quantile(0.5)))
            elif left and left.quantile(0.99) < -2 * self._smallest:
                goals.append(_Goal(name, -sign, -left.quantile(0.5)))
        goals.sort(key=lambda goal: goal.sign != sign)
        return next((goal for goal in goals if self._left(goal.benchmark, goal.sign)), None)

    def _tentative_goal(self) -> Search[_Goal | None]:
        """A benchmark in which more samples suggest a further step. Half of the processes are kept for screening."""
        evidence, findings = self._evidence, self._findings
        until = self._tentative_until - _TENTATIVE_PROCESSES // 2 * evidence.settings.width
        for name in (name for name in findings.changed if self._left(name, findings.sign)):
            pooled = evidence.programs.differ(*findings.whole.pair, name)
            # Sample for as long as the residual could be either nothing or a large step.
            while (left := findings.residual(name, pooled)) and evidence.processes < until:
                if left.quantile(0.03) > self._smallest / 4 or left.quantile(0.99) < 2 * self._smallest:
                    break
                points = [findings.residual_terms(name, pooled)[left.least_certain]] * evidence.settings.together
                yield from evidence.measure(points, evidence.with_co_measured(name), "looking for more steps")
            if left and left.quantile(0.5) > 0.7 * self._smallest and evidence.processes < self._tentative_until:
                return _Goal(name, findings.sign, left.quantile(0.5), tentative=True)
        return None

    def _expected_step(self, span: Span, goal: _Goal) -> float:
        if self._evidence.programs.same(*span.pair, goal.benchmark):
            return 0.0
        rise = self._evidence.rise(*span.pair, goal.benchmark)
        # With nothing measured yet, releases are likelier than the commits beside a culprit.
        return goal.size / (2 + len(span.enclosing)) if rise is None else goal.sign * rise

    def _shows_step(self, span: Span, goal: _Goal) -> Search[bool]:
        if span is self._findings.whole and goal.sign == self._findings.sign:
            return True  # Comparing the ends has shown it.
        pair, purpose = fast_first(span.pair, goal.sign), f"checking {stretch(*span.pair)}"
        size = max(min(goal.size, PLAIN_TO_SEE) * 0.7, self._smallest)
        until = self._tentative_until if goal.tentative else None
        return (yield from screen(self._evidence, pair, goal.benchmark, purpose, size, until))
