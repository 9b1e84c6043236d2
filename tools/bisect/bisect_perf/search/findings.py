"""The record of a search: the steps that it has confirmed, what they leave unexplained, and the answer."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial

from bisect_perf.model import Change, Line, Pair, Point
from bisect_perf.model.samples import Sample
from bisect_perf.search.compare import Comparison
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Search
from bisect_perf.stats.intermittent import contrast_of_means
from bisect_perf.stats.noise import PLAIN_TO_SEE, Contrast, contrast

_MOST_LEFT = 0.7  # Of a cancelled rise, by estimate. It is over a half, since small steps are measured roughly.
_SURELY_LEFT = 0.8  # Of the smallest step of interest. A rise of which this much is surely left still stands.
_FOR_A_REMAINDER = 4  # The values of each of its terms, besides trial runs.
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
    unless: tuple[Pair, ...] = ()
    """If it leads from a branch to its merge, the merge's other histories. A step in one of them is not this span's."""

    @classmethod
    def of(cls, line: Line) -> "Span":
        return cls(line.points, line.weights or (1.0,) * (len(line.points) - 1))

    def branches(self, line: Line) -> list["Span"]:
        """The spans of the finer line inside this one. Only an octopus merge has several."""
        return [
            replace(Span.of(each), enclosing=(*self.enclosing, self.pair), place=(*self.place, number, 0))
            for number, each in enumerate((line, *line.siblings))
        ]

    def beside(self, branch: "Span", branches: Sequence["Span"]) -> list["Span"]:
        """What this merge holds besides one of its branches: the other branches, and the way from its tip to here."""
        others = [other for other in branches if other is not branch and other.last]
        histories = ((branch.points[0], self.points[0]), *(other.pair for other in others))
        unless = tuple(pair for pair in histories if pair[0] != pair[1])
        points, place = (branch.points[-1], self.points[-1]), (*self.place, len(branches), 0)
        return [*others, replace(self, points=points, place=place, unless=unless)]

    @property
    def pair(self) -> Pair:
        return self.points[0], self.points[-1]

    @property
    def last(self) -> int:
        return len(self.points) - 1

    def part(self, low: int, high: int) -> "Span":
        place = (*self.place[:-1], self.place[-1] + low)
        return replace(self, points=self.points[low : high + 1], weights=self.weights[low:high], place=place)

    def outside(self, low: int, high: int) -> list["Span"]:
        return [self.part(a, b) for a, b in ((0, low), (high, self.last)) if a < b]


@dataclass(frozen=True)
class Suspect:
    """A span that is thought to hold a step. It becomes a `Step` once it is confirmed."""

    span: Span
    benchmark: str
    sign: int
    doubted_merge: bool = False
    changes: tuple[Change, ...] = ()
    """What was confirmed across it, if that came before the search within it."""


@dataclass(frozen=True)
class Step:
    """A confirmed change from the first of `points` to the last."""

    points: tuple[Point, ...]
    enclosing: tuple[Pair, ...]
    """The pairs of coarser lines that enclose it, outermost first: two releases, say, and then a merge."""
    changes: tuple[Change, ...] = ()
    doubted_merge: bool = False
    """It is a merge, and its other parents were not all shown to be innocent."""
    gradual: bool = False
    """The cost was shown to rise both before and after a point inside it."""

    @property
    def pair(self) -> Pair:
        return self.points[0], self.points[-1]

    @property
    def largest(self) -> Change:
        return max(self.changes, key=lambda change: change.factor)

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
    reverted: tuple[tuple[Step, Step], ...] = ()
    """Steps that are history, each with the later step the other way that cancels it."""
    mended: tuple[Step, ...] = ()
    """Steps that are history because undoing them at the last point gives nothing back."""
    unresolved: dict[str, float] = field(default_factory=dict)
    """By benchmark, the ratio between the ends, above or below 1, that `steps`, `minor` and `undone` leave."""
    intermittent: tuple[str, ...] = ()
    """The benchmarks that are slower in only some processes. Their ratios are those of the means."""
    skipped: dict[Point, Sample] = field(default_factory=dict)
    narrowed: Step | None = None
    """If time ran out while a step was being sought, the unconfirmed range that was left."""
    retimed: frozenset[str] = frozenset()
    """The benchmarks that were timed anew, in turn, because lone runs contradicted another method."""
    out_of_time: bool = False
    interrupted: bool = False


class Findings:
    """A step is a *rise* if it goes the way that is sought, and a *reversal* if it goes the other way."""

    def __init__(self, evidence: Evidence, whole: Span, sign: int) -> None:
        self.whole, self.sign, self._evidence = whole, sign, evidence
        self.changed: list[str] = []  # The benchmarks that differ between the ends, the cheapest to search first.
        self.maybe_changed: list[str] = []  # Those that seem to, which a confirmation takes along.
        self.steps: dict[Pair, Step] = {}
        self.places: dict[Pair, tuple[int, ...]] = {}
        # For a rise and a later reversal: does one undo the other's edits?
        self.undoes: dict[tuple[Pair, Pair], bool] = {}
        # The rises, each with a benchmark, whose undoing at the last point gives time back, and gives none.
        self.guilty: set[tuple[Pair, str]] = set()
        self.mended: set[tuple[Pair, str]] = set()
        self.given_up: set[str] = set()  # The benchmarks in which no further step is sought.
        self._spurious: set[str] = set()  # Those with a remainder that new rounds have not shown again.
        self._ends: tuple[Comparison, ...] = ()

    def set_ends(self, ends: Mapping[str, Comparison]) -> None:
        self._ends = tuple(end if self.sign > 0 else end.inverted() for end in ends.values())
        ratios = {name: end.change.ratio for name, end in ends.items() if end.verdict == "slower" and end.change}
        # The samples that it takes to see a step shrink with the square of its size.
        seconds = self._evidence.seconds_per_sample
        least = self._evidence.settings.smallest / 2  # One that is slower because of its culprit may not look it.
        sizes = {name: min(max(math.log(ratio), least), PLAIN_TO_SEE) for name, ratio in ratios.items()}
        changed = sorted(sizes, key=lambda name: seconds(name) / sizes[name] ** 2)
        # The whole run's times mostly show the same steps, so one is enough. One that is being followed stays.
        followed = [name for name in self.changed if name in self._evidence.whole_run and name not in ends]
        self.changed = [name for name in self._evidence.whole_run if name in ratios][:1] or changed + followed

    def add(self, suspect: Suspect, changes: Sequence[Change]) -> Step:
        """Record a step. One that is confirmed again, in other benchmarks, gains their changes."""
        programs, pair = self._evidence.programs, suspect.span.pair
        programs.misleading |= {change.benchmark for change in changes if programs.same(*pair, change.benchmark)}
        self.steps[pair], self.places[pair] = self._step(suspect, changes), suspect.span.place
        return self.steps[pair]

    def _step(self, suspect: Suspect, changes: Sequence[Change]) -> Step:
        span = suspect.span
        step = self.steps.get(span.pair, Step(span.points, span.enclosing, (), suspect.doubted_merge))
        new = (change for change in changes if change.benchmark not in step.benchmarks)
        return replace(step, changes=(*step.changes, *new))

    def in_order(self) -> list[Step]:
        return sorted(self.steps.values(), key=lambda step: self.places[step.pair])

    def is_rise(self, step: Step, benchmark: str | None = None) -> bool:
        change = next((change for change in step.changes if change.benchmark == benchmark), step.changes[0])
        return (change.ratio > 1) == (self.sign > 0)

    def steps_in(self, benchmark: str) -> list[Step]:
        """Every step counts toward the whole run's time."""
        is_whole = benchmark in self._evidence.whole_run
        return [step for step in self.steps.values() if is_whole or benchmark in step.benchmarks]

    def has_culprit(self, benchmark: str) -> bool:
        cancelled = self.cancelled(benchmark)
        return any(self.is_rise(step, benchmark) and step.pair not in cancelled for step in self.steps_in(benchmark))

    def is_secondary(self, benchmark: str) -> bool:
        """Does each of its culprits slow another benchmark more? Then nothing that it regains can clear any of them."""
        cancelled = {name: self.cancelled(name) for name in self.changed}
        standing = (
            [change for change in step.changes if step.pair not in cancelled.get(change.benchmark, [step.pair])]
            for step in self.steps.values()
            if benchmark in step.benchmarks and self.is_rise(step, benchmark)
        )
        largest = {max(changes, key=lambda change: change.factor).benchmark for changes in standing if changes}
        return bool(largest) and benchmark not in largest

    def terms(self, pairs: Iterable[Pair], benchmark: str, pooled: bool = False) -> list[Point]:
        """The points whose levels add up to the pairs' rises, then as many that are taken off. Shared ones cancel."""
        taken, added = (
            Counter(self._evidence.programs.same_program(point, benchmark)[0] if pooled else point for point in side)
            for side in zip(*(fast_first(pair, self.sign) for pair in pairs), strict=True)
        )
        return [*(added - taken).elements(), *(taken - added).elements()]

    def total(self, pairs: Iterable[Pair], benchmark: str, pooled: bool = False) -> Contrast | None:
        """The sum of the logs of the pairs' rises, or None if they lead back to their start or lack values.

        With `pooled`, points with one program count as one point, which may only steer.
        """
        evidence, by_means = self._evidence, benchmark in self._evidence.intermittent
        values = evidence.singles if by_means else evidence.pooled_logs if pooled else evidence.logs
        groups = [values(point, benchmark) for point in self.terms(pairs, benchmark, pooled)]
        return self._contrast(groups, benchmark) if groups and all(groups) else None

    def _contrast(self, groups: Sequence[Sequence[float]], benchmark: str) -> Contrast:
        added, taken = groups[: len(groups) // 2], groups[len(groups) // 2 :]
        if benchmark in self._evidence.intermittent:
            return contrast_of_means(added, taken)
        return contrast(added, taken, self._evidence.settings.smallest)

    def residual_pairs(self, benchmark: str, but: Collection[Pair] = ()) -> list[Pair]:
        """The ends, and each step backwards. A step and its repair cancel, whether or not that was located."""
        but = {*but, *self.unlocated(benchmark)}
        return [self.whole.pair, *(fast_first(s.pair, -1) for s in self.steps_in(benchmark) if s.pair not in but)]

    def residual(self, benchmark: str, pooled: bool = False) -> Contrast | None:
        """The log of the ends' ratio less those of the steps, or None if the steps cover the whole line."""
        return self.total(self.residual_pairs(benchmark), benchmark, pooled)

    def unlocated(self, benchmark: str) -> list[Pair]:
        """The rises that were mended by a change that is not known."""
        return [pair for pair, reversals in self.cancelled(benchmark).items() if not reversals] if self.mended else []

    def cancelled(self, benchmark: str) -> dict[Pair, list[Pair]]:
        """The rises of which nothing is left at the last point, each with the reversals that cancel it.

        A reversal is held against the rises whose edits it undoes, or if there are none against all before it that were
        not shown to be guilty. It cancels them all if it is as large as they are together, and else the only one of
        its own size, if there is one. A rise that was shown to be mended needs no reversal.
        """
        cancelled: dict[Pair, list[Pair]] = {pair: [] for pair in self.steps if (pair, benchmark) in self.mended}
        rises: list[Pair] = []
        # The reversals that have cancelled nothing yet, and what each was held against.
        unspent: dict[Pair, set[Pair]] = {}
        for step in self.in_order():
            if self.is_rise(step, benchmark):
                rises += [step.pair] if benchmark in step.benchmarks else []
                continue
            undone = [rise for rise in rises if self.undoes.get((rise, step.pair))]
            if held := undone or [rise for rise in rises if (rise, benchmark) not in self.guilty]:
                reversals = [
                    *(reversal for reversal, against in unspent.items() if against.intersection(held)),
                    step.pair,
                ]
                unspent[step.pair] = set(held)
                if not self._levels_out(held, reversals, benchmark):
                    reversals = [step.pair]
                    matching = [rise for rise in held if self._levels_out([rise], reversals, benchmark, exactly=True)]
                    held = matching if len(matching) == 1 else []
                if held:
                    cancelled |= dict.fromkeys(held, reversals)
                    rises = [rise for rise in rises if rise not in held]
                    unspent = {reversal: against for reversal, against in unspent.items() if reversal not in reversals}
        return cancelled

    def _levels_out(
        self, rises: Sequence[Pair], reversals: Sequence[Pair], benchmark: str, exactly: bool = False
    ) -> bool:
        """Is most of the rises gone, with no step of interest plainly left? `exactly` bars an overshoot too.

        Doubt favours the accused: a rise that is wrongly cancelled still shows in the residual.
        """
        before, after = self.total(rises, benchmark), self.total([*rises, *reversals], benchmark)
        if not before or not after:
            return False
        smallest, left = self._evidence.settings.smallest, after.quantile(0.5)
        surely_left = after.quantile(0.01) if left > 0 else -after.quantile(0.99)
        small = abs(left) < smallest or surely_left < _SURELY_LEFT * smallest
        if (left < 0 and not exactly) or (small and abs(left) < _MOST_LEFT * before.quantile(0.5)):
            return True
        # Later samples of a point may have met another load. Each confirmation timed both its sides under the same.
        risen, left = (self._confirmed(pairs, benchmark) for pairs in (rises, [*rises, *reversals]))
        return (left < 0 and not exactly) or abs(left) < min(_SURELY_LEFT * smallest, _MOST_LEFT * risen)

    def _confirmed(self, pairs: Sequence[Pair], benchmark: str) -> float:
        changes = (change for pair in pairs for change in self.steps[pair].changes if change.benchmark == benchmark)
        return self.sign * sum(math.log(change.ratio) for change in changes)

    def _history(self, benchmark: str) -> set[Pair]:
        """The steps that are cancelled, or spent on cancelling."""
        cancelled = self.cancelled(benchmark)
        return set(cancelled).union(*cancelled.values())

    def _remainder(self, benchmark: str, values: Callable[[Point], list[float]], fewest: int) -> float | None:
        """The log of what the steps leave of the ends, if it is worth a mention by these values of each term."""
        smallest, terms = self._evidence.settings.smallest, self._remainder_terms(benchmark)
        groups = [*map(values, terms)]
        if not groups or min(map(len, groups)) < fewest:
            return None
        left = self._contrast(groups, benchmark)
        if left.quantile(0.5) < 0 and self.is_secondary(benchmark):
            return None
        plain = left.quantile(0.03) > smallest / 2 or left.quantile(0.97) < -smallest / 2
        dropped = benchmark in self.given_up and abs(left.quantile(0.5)) > smallest / 2
        return left.quantile(0.5) if plain or dropped or not self.has_culprit(benchmark) else None

    def _remainder_terms(self, benchmark: str) -> list[Point]:
        return self.terms(self.residual_pairs(benchmark, but=self._history(benchmark)), benchmark)

    def _values(self, benchmark: str, skip: Mapping[Point, int], point: Point) -> list[float]:
        return self._evidence.alike(self._evidence.without_trials(point, benchmark)[skip.get(point, 0) :])

    def check_remainders(self) -> Search[None]:
        """A remainder's terms were timed minutes apart, perhaps under other loads. New rounds must show it too."""
        evidence = self._evidence
        for name in self.changed:
            seeming = self._remainder(name, partial(evidence.singles, benchmark=name), 1)
            if seeming is None or name in evidence.intermittent:
                continue
            earlier = {point: len(evidence.without_trials(point, name)) for point in self._remainder_terms(name)}
            if not self.has_culprit(name) and min(earlier.values()) >= _FOR_A_REMAINDER:
                continue  # It is the ratio of the ends, which were compared side by side.
            self._spurious.add(name)
            values = partial(self._values, name, earlier)
            for rounds in range(1, _FOR_A_REMAINDER + 1):
                points = evidence.coin.sample([*earlier], len(earlier))
                yield from evidence.probe(points, name, "checking whether the culprits explain all of it")
                if rounds == _FOR_A_REMAINDER // 2 and self._has_faded(name, values, seeming):
                    break
            again = self._remainder(name, values, _FOR_A_REMAINDER)
            if again is not None and again * seeming > 0:
                self._spurious.remove(name)

    def _has_faded(self, benchmark: str, values: Callable[[Point], list[float]], seeming: float) -> bool:
        """Is even the best guess at what its culprits leave too small to mention, by these values?"""
        groups = [*map(values, self._remainder_terms(benchmark))]
        if not (self.has_culprit(benchmark) and all(groups)):
            return False
        left = self._contrast(groups, benchmark).quantile(0.5)
        return math.copysign(1, seeming) * left < self._evidence.settings.smallest / 2

    def answer(self) -> Answer:
        smallest = self._evidence.settings.smallest
        cancelled = {name: self.cancelled(name) for name in self.changed}
        # A step keeps the changes that show between the ends, and are neither cancelled nor spent on cancelling.
        history = {name: self._history(name) for name in self.changed}
        steps = [
            replace(step, changes=changes)
            for step in self.in_order()
            if (changes := tuple(c for c in step.changes if step.pair not in history.get(c.benchmark, [step.pair])))
        ]
        sought = [step for step in steps if self.is_rise(step)]
        major = [step for step in sought if any(abs(math.log(c.ratio)) >= smallest - _ROUNDING for c in step.changes)]
        # A benchmark that differs between the ends keeps its steps if it has no larger one.
        explained = {name for step in major for name in step.benchmarks}
        minor = [step for step in sought if step not in major and step.benchmarks <= explained]
        unresolved = {}
        for name in (name for name in self.changed if name not in self._spurious):
            if (left := self._remainder(name, partial(self._values, name, {}), _FOR_A_REMAINDER)) is not None:
                unresolved[name] = math.exp(self.sign * left)
        reverted = {rise: reversals[-1] for each in cancelled.values() for rise, reversals in each.items() if reversals}
        mended = {rise for each in cancelled.values() for rise in each} - reverted.keys()
        standing = {step.pair for step in sought}
        # A step that spans the whole line is the comparison of the ends, and was measured with more care.
        whole = {change.benchmark: change for step in steps if step.pair == self.whole.pair for change in step.changes}
        return Answer(
            ends=tuple(replace(end, change=whole.get(end.benchmark, end.change)) for end in self._ends),
            steps=tuple(step for step in sought if step not in minor),
            minor=tuple(minor),
            undone=tuple(step for step in steps if step not in sought),
            reverted=tuple(
                (self.steps[rise], self.steps[reversal]) for rise, reversal in reverted.items() if rise not in standing
            ),
            mended=tuple(step for step in self.in_order() if step.pair in mended - standing),
            unresolved=unresolved,
            intermittent=tuple(name for name in self.changed if name in self._evidence.intermittent),
            skipped=self._evidence.skipped,
            retimed=self._evidence.settings.retimed,
        )

    def answer_with(self, suspect: Suspect) -> Answer:
        """The answer if a confirmed suspect were a step as it stands. A narrower one may yet take its place."""
        supposed, span = copy(self), suspect.span
        supposed.steps = self.steps | {span.pair: self._step(suspect, suspect.changes)}
        supposed.places = self.places | {span.pair: span.place}
        return supposed.answer()
