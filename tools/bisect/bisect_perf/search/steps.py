"""The search for every step between two ends.

Compare the ends. For a benchmark that changed, locate a step, zoom in while a finer line shows it too, and
confirm it on new samples. Go on with what is left until the confirmed steps account for the ends.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from bisect_perf.model import Change, Line, Point, stretch
from bisect_perf.search.compare import MOST_PROCESSES, Comparison, compare, screen
from bisect_perf.search.creep import lies_midway, steepest
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.locate import locate, suspects
from bisect_perf.search.requests import OutOfTime, Refine, Search, Settings
from bisect_perf.search.residual import Pair, Residual
from bisect_perf.search.spans import Span

CONFIRMED = 1000.0
"""The e-value that confirms a step, raised after each failed attempt so that all share one error budget."""
_ATTEMPTS = 3
_PLAIN_TO_SEE = math.log(1.8)
_ENDS_TRIED = 4
_FOR_HUNCHES = 16
_FOR_SMALL_STEPS = 60
_ROUNDING = 0.004


@dataclass(frozen=True)
class Step:
    """A confirmed change from the first of `points` to the last, which lie within each pair of `trail`."""

    points: tuple[Point, ...]
    trail: tuple[Pair, ...]
    changes: tuple[Change, ...] = ()
    doubted_merge: bool = False
    """It is a merge, and its other parent was not shown to be innocent."""
    gradual: bool = False
    """The cost rises over many of its changes."""

    @property
    def pair(self) -> Pair:
        return self.points[0], self.points[-1]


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


@dataclass(frozen=True)
class _Lead:
    """The benchmark to search with next, the sign of the step to seek, and about how large it is."""

    benchmark: str
    sign: int
    size: float
    hunch: bool = False


def _fast_first(pair: Pair, sign: int) -> Pair:
    return pair if sign > 0 else (pair[1], pair[0])


class _Search:
    """A `sign` is 1 for a step that raises the cost as history goes on, and -1 for one that lowers it."""

    def __init__(self, line: Line, settings: Settings) -> None:
        self.whole = Span.of(line)
        self.sign = -1 if settings.fixes else 1
        self.evidence = Evidence(settings, self.whole.pair)
        self.spans = [self.whole]
        self.ends: dict[str, Comparison] = {}
        self.changed: list[str] = []
        self.steps: dict[Pair, tuple[tuple[int, ...], Step]] = {}
        self.failed_confirmations = 0
        self.creeping: set[str] = set()
        """The benchmarks whose cost was seen to rise over many changes."""
        self.patience = 0
        """The count of processes at which hunches are given up."""
        self.focus: Span | None = None

    def run(self, benchmarks: tuple[str, ...]) -> Search[None]:
        pair = _fast_first(self.whole.pair, self.sign)
        self.ends = yield from compare(self.evidence, pair, benchmarks, "comparing the ends")
        slower = {name: end.change for name, end in self.ends.items() if end.verdict == "slower" and end.change}
        # A small step needs many samples, so it leads only when no benchmark shows a large one.
        self.changed = sorted(
            slower, key=lambda n: self.evidence.price(n) / min(math.log(slower[n].ratio), _PLAIN_TO_SEE) ** 2
        )
        while lead := self._plain_lead() or (yield from self._hunch()):
            yield from self._follow(lead)

    def _account(self, benchmark: str) -> Residual:
        steps = (step for _, step in self.steps.values() if any(c.benchmark == benchmark for c in step.changes))
        ends, *pairs = (_fast_first(pair, self.sign) for pair in (self.whole.pair, *(step.pair for step in steps)))
        return Residual(self.evidence, benchmark, ends, pairs)

    def _open(self, benchmark: str, sign: int) -> list[Span]:
        return [span for span in self.spans if (benchmark, sign) not in span.cleared]

    def _plain_lead(self) -> _Lead | None:
        """A benchmark in which a step is plainly left, in the direction sought or else in the other."""
        smallest, leads = self.evidence.settings.smallest, []
        for account in map(self._account, self.changed):
            name, left = account.benchmark, account.remainder()
            if not account.steps:
                leads.append(_Lead(name, self.sign, smallest))
            elif left and left.quantile(0.03) > smallest / 2:
                leads.append(_Lead(name, self.sign, left.quantile(0.5)))
            elif left and left.quantile(0.99) < -2 * smallest:
                leads.append(_Lead(name, -self.sign, -left.quantile(0.5)))
        leads.sort(key=lambda lead: lead.sign != self.sign)
        return next((lead for lead in leads if self._open(lead.benchmark, lead.sign)), None)

    def _hunch(self) -> Search[_Lead | None]:
        """A benchmark in which more samples suggest a further step. Hunches share a limited number of processes."""
        evidence = self.evidence
        for name in (name for name in self.changed if self._open(name, self.sign)):
            account = replace(self._account(name), pooled=evidence.programs.differ(*self.whole.pair, name))
            left = yield from account.balance(self.patience - _FOR_HUNCHES // 2 * evidence.settings.width)
            if left and left.quantile(0.5) > 0.7 * evidence.settings.smallest and evidence.processes < self.patience:
                return _Lead(name, self.sign, left.quantile(0.5), hunch=True)
        return None

    def _follow(self, lead: _Lead) -> Search[None]:
        """Search the span that looks most like holding the step."""
        benchmark, sign = lead.benchmark, lead.sign
        span = max(self._open(benchmark, sign), key=lambda span: self._promise(span, benchmark, sign, lead.size))
        span.cleared.add((benchmark, sign))
        first_look = span is self.whole and sign == self.sign
        size, until = min(lead.size, _PLAIN_TO_SEE) * 0.7, self.patience if lead.hunch else None
        shows = first_look or (yield from self._shows(span.pair, benchmark, sign, size, until))
        if shows and (yield from self._pin(span, benchmark, sign)):
            self.spans = [other for other in self.spans if other is not span]
            self.patience = self.evidence.processes + _FOR_HUNCHES * self.evidence.settings.width
        self.focus = None

    def _promise(self, span: Span, benchmark: str, sign: int, size: float) -> float:
        if self.evidence.programs.same(*span.pair, benchmark):
            return 0.0
        rise = self.evidence.rise(*span.pair, benchmark)
        # With nothing measured yet, releases are likelier than the commits beside a culprit.
        return size / (2 + len(span.trail)) if rise is None else sign * rise

    def _shows(self, pair: Pair, benchmark: str, sign: int, size: float = 0, until: int | None = None) -> Search[bool]:
        purpose = f"checking {stretch(*pair)}"
        size = max(size, self.evidence.settings.smallest)
        return (yield from screen(self.evidence, _fast_first(pair, sign), benchmark, purpose, size, until))

    def _pin(self, span: Span, benchmark: str, sign: int) -> Search[bool]:
        """Confirm one step inside a span that shows one, and queue the rest of the span."""
        last = len(span.points) - 1

        def in_history_order(low: int, high: int) -> tuple[int, int]:
            return (low, high) if sign > 0 else (last - high, last - low)

        def narrowed(low: int, high: int) -> None:
            self.focus = span.part(*in_history_order(low, high))

        points, weights = span.points[::sign], span.weights[::sign]
        prior, attempts = (yield from suspects(self.evidence, points, weights, benchmark)), _ATTEMPTS
        while attempts:
            if benchmark in self.creeping:
                narrowed(0, last)
                found = yield from steepest(self.evidence, points, benchmark)
            else:
                found = yield from locate(self.evidence, points, prior, benchmark, narrowed)
            if not found:
                break
            low, high = in_history_order(*found)
            if (yield from self._descend(span.part(low, high), benchmark, sign)):
                self.spans += [span.part(a, b) for a, b in ((0, low), (high, last)) if a < b]
                return True
            if (low, high) == (0, last):
                return False
            prior, attempts = np.array(weights), attempts - 1
            if benchmark in self.creeping:
                continue
            if lies_midway(self.evidence, (points[found[0]], points[found[1]]), (points[0], points[-1]), benchmark):
                self.creeping.add(benchmark)
                attempts = _ATTEMPTS
            else:  # A burst of noise may have misled the search, and would again.
                kept = {point for pair in self.steps for point in pair}
                self.evidence.forget((point for point in span.points[1:-1] if point not in kept), benchmark)
        gradual = benchmark in self.creeping and last > 1
        return (yield from self._confirm(span.part(0, last), benchmark, sign, gradual=gradual))

    def _descend(self, span: Span, benchmark: str, sign: int) -> Search[bool]:
        line: Line | None = yield Refine(*span.pair)
        if line is None:
            return (yield from self._confirm(span, benchmark, sign))
        finer = replace(Span.of(line), trail=(*span.trail, span.pair), place=(*span.place, 0))
        if self.evidence.programs.differ(*span.pair, benchmark):
            yield from self.evidence.trace(finer.pair, benchmark, f"tracing {finer.points[0]} and {finer.points[-1]}")
        inner = yield from self._measurable(finer, benchmark)
        shows = inner is not None and (yield from self._shows(inner.pair, benchmark, sign))
        if inner and shows and (yield from self._pin(inner, benchmark, sign)):
            return True
        doubted = line.merged is not None and (
            shows or not (yield from self._shows((line.merged, span.points[-1]), benchmark, sign))
        )
        return (yield from self._confirm(span, benchmark, sign, doubted_merge=doubted))

    def _measurable(self, span: Span, benchmark: str) -> Search[Span | None]:
        """The span without the points at its ends that cannot be measured."""
        ends = [0, len(span.points) - 1]
        for side, inward in ((0, 1), (1, -1)):
            for attempt in range(_ENDS_TRIED + 1):
                if ends[0] >= ends[1] or attempt == _ENDS_TRIED:
                    return None
                point = span.points[ends[side]]
                if not self.evidence.likely(point, benchmark) and self.evidence.usable(point, benchmark):
                    yield from self.evidence.measure(
                        [point], self.evidence.with_co_measured(benchmark), f"checking {point}"
                    )
                if self.evidence.usable(point, benchmark):
                    break
                ends[side] += inward * 2**attempt
        return span.part(*ends)

    def _confirm(self, span: Span, benchmark: str, sign: int, **traits: bool) -> Search[bool]:
        failed = self.failed_confirmations
        _, known = self.steps.get(span.pair, (None, Step(span.points, span.trail, (), **traits)))
        listed = {change.benchmark for change in known.changes}
        # Beside a step that is known, one on the edge of --min-change is not worth a long wait.
        minor = sign * (self.evidence.rise(*span.pair, benchmark) or 0) < 2 * self.evidence.settings.smallest
        results = yield from compare(
            self.evidence,
            _fast_first(span.pair, sign),
            [name for name in self.changed if name == benchmark or name not in listed],
            f"confirming {stretch(*span.pair)}",
            proof=CONFIRMED * (failed + 1) * (failed + 2) / 2,
            lead=benchmark,
            most=_FOR_SMALL_STEPS if self.steps and minor else MOST_PROCESSES,
        )
        if results[benchmark].verdict != "slower":
            self.failed_confirmations += 1
            return False
        new = [r.change for name, r in results.items() if r.verdict == "slower" and r.change and name not in listed]
        changes = (*known.changes, *(change if sign > 0 else change.inverted() for change in new))
        self.steps[span.pair] = (span.place, replace(known, changes=changes))
        span.cleared = {(change.benchmark, either) for change in changes for either in (1, -1)}
        self.spans.append(span)
        return True

    def answer(self, out_of_time: bool) -> Answer:
        steps = [step for _, step in sorted(self.steps.values(), key=lambda entry: entry[0])]
        sought = [step for step in steps if (step.changes[0].ratio > 1) == (self.sign > 0)]
        least = self.evidence.settings.smallest - _ROUNDING
        major = [step for step in sought if any(abs(math.log(change.ratio)) >= least for change in step.changes)]
        # A benchmark that differs between the ends keeps its steps if it has no larger one.
        explained = {change.benchmark for step in major for change in step.changes}
        minor = [step for step in sought if step not in major and {c.benchmark for c in step.changes} <= explained]
        unresolved = {}
        for name in self.changed:
            account = self._account(name)
            left = account.remainder()
            if left and (not account.steps or left.quantile(0.1) >= self.evidence.settings.smallest):
                unresolved[name] = math.exp(self.sign * left.quantile(0.5))
        return Answer(
            ends=tuple(end if self.sign > 0 else end.inverted() for end in self.ends.values()),
            steps=tuple(step for step in sought if step not in minor),
            minor=tuple(minor),
            undone=tuple(step for step in steps if step not in sought),
            unresolved=unresolved,
            skipped=self.evidence.skipped,
            narrowed=Step(self.focus.points, self.focus.trail) if self.focus else None,
            out_of_time=out_of_time,
        )


def find_steps(line: Line, benchmarks: tuple[str, ...], settings: Settings) -> Search[Answer]:
    search = _Search(line, settings)
    try:
        yield from search.run(benchmarks)
    except OutOfTime:
        return search.answer(out_of_time=True)
    return search.answer(out_of_time=False)
