"""The samples of one search, as logs of costs that can be compared."""

import math
import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from bisect_perf.model import Block, Change, Point, Role, Sample
from bisect_perf.search.baseline import objection
from bisect_perf.search.pairing import Pairing
from bisect_perf.search.requests import Measure, NotWorthMore, Outlook, Pair, Search, Settings
from bisect_perf.search.worker_speeds import WorkerSpeeds
from bisect_perf.stats import noise
from bisect_perf.stats.intermittent import looks_intermittent
from bisect_perf.stats.ratios import log_mean, shift, shift_of_means

RUNS_IN_A_MEAN = 12  # If a quarter of the processes are slow, 97% of such means hold a slow one.
_FLAKES_FORGIVEN = 2  # A point that has worked may fail by accident, but one that keeps failing would stall the search.
_SMALLEST_COST = 1e-12  # A reproducer may report zero, which has no log.


def rounding(samples: Sequence[Sample]) -> tuple[float, float]:
    """How far, in logs, the typical cost may lie below and above what was printed, for want of digits."""
    share = statistics.median(sample.printed.rounding if sample.printed else 0.0 for sample in samples)
    below, above = -math.log1p(-share) if share < 1 else math.inf, math.log1p(share)
    return (above, below) if samples[0].higher_is_better else (below, above)


class Programs:
    """Which points lower a benchmark to the same program. That chooses probes, and never decides a verdict."""

    def __init__(self, co_measured: Mapping[str, Sequence[str]]) -> None:
        self._co_measured = co_measured
        self._known: dict[str, dict[Point, str]] = defaultdict(dict)
        self.misleading: set[str] = set()  # The benchmarks with a step between two points that have one program.

    def _of_all(self, benchmark: str) -> dict[Point, str]:
        """Benchmarks that are measured together are stages of one program, which is kept under the earliest."""
        stages = [benchmark, *self._co_measured.get(benchmark, ())]
        return self._known[min(stages, key=lambda name: (len(self._co_measured.get(name, ())), name))]

    def add(self, sample: Sample) -> None:
        known = self._of_all(sample.benchmark)
        known[sample.point] = sample.program or known.get(sample.point, "")

    def of(self, point: Point, benchmark: str) -> str | None:
        """Empty if the point gave none, and None if it has not been asked."""
        return "" if benchmark in self.misleading else self._of_all(benchmark).get(point)

    def same(self, one: Point, other: Point, benchmark: str) -> bool:
        """Do both have one program, and the same pins to compile it?"""
        program = self.of(one, benchmark)
        return bool(program) and program == self.of(other, benchmark) and one.at(None) == other.at(None)

    def differ(self, one: Point, other: Point, benchmark: str) -> bool:
        first, second = self.of(one, benchmark), self.of(other, benchmark)
        return bool(first and second) and first != second

    def same_program(self, point: Point, benchmark: str) -> list[Point]:
        """The point itself, and those with its program."""
        known = self._of_all(benchmark) if self.of(point, benchmark) else ()
        return [other for other in known if self.same(point, other, benchmark)] or [point]


class Evidence:
    """Asks for samples and keeps them. `ends` are the two points between which a change is sought.

    Every request for samples asks for the `witnesses` too.
    """

    def __init__(self, settings: Settings, ends: Pair, witnesses: Sequence[str] = ()) -> None:
        self.settings, self.witnesses = settings, tuple(witnesses)
        self.coin = random.Random(f"{settings.seed} {ends[0]} {ends[1]}")
        self.skipped: dict[Point, str] = {}
        self.intermittent: set[str] = set()  # The benchmarks that are slower in only some processes.
        self.processes = 0
        self.worth_more: Callable[[], bool] | None = None  # Once this says no, measuring raises `NotWorthMore`.
        self.ends = ends
        self.pairing = Pairing(settings, ends[settings.fixes])
        self.shortcuts = False  # Whether processes may take them, where no all-clear rests on those.
        self.outlook = Outlook()
        self.made_up: set[Point] = set()  # The points with a step undone, which are in nobody's history.
        self._inspected: dict[tuple[Point, str], Sample | None] = {}
        self._rejected: set[Point] = set()  # The points whose inspection showed other work than the slow end's.
        self._trials = {id(sample) for sample in settings.hints}
        self._exact = False
        self._samples: dict[tuple[Point, str], list[Sample]] = defaultdict(list)
        self._failures: dict[tuple[Point, str], list[str]] = defaultdict(list)
        self._asked: set[str] = set()
        self._ends_time_out: set[str] = set()
        self._longest_timeout: dict[str, Sample] = {}
        self._finished: dict[str, list[Sample]] = defaultdict(list)
        self._speeds = WorkerSpeeds()
        self.programs = Programs(settings.co_measured)
        for sample in settings.hints if settings.width == 1 else ():
            self._admit(sample)

    def focus(self, pair: Pair, benchmarks: Sequence[str], *, exact: bool = False) -> None:
        """Turn to a pair, whose first point should be the faster. `exact` forbids shortcuts."""
        # A parent has one set of pins. Forking only where the coins agree on them would give the coins away.
        self._exact = exact or pair[0].at(None) != pair[1].at(None)
        for name in self.pairing.paired(benchmarks)[:1]:
            self.pairing.anchor = self._anchor_for(pair, name)
        rise, sign = self.rise(*pair, benchmarks[0]) if benchmarks else None, -1 if self.settings.fixes else 1
        self.outlook = Outlook(ratio=None if rise is None else math.exp(sign * rise))

    def _anchor_for(self, pair: Pair, benchmark: str) -> Point:
        """Noise cancels best between processes that do alike, so a small step needs an anchor of about its own cost."""

        def is_near(one: Point, other: Point) -> bool:
            return abs(self.rise(one, other, benchmark) or 0.0) < 2 * noise.PLAIN_TO_SEE

        # A point with no paired value could not be put on the scale of the others.
        new = [pair[0]] if any(sample.beside for sample in self.samples(pair[0], benchmark)) else []
        usable = [point for point in (*self.pairing.anchors, *new) if self.usable(point, benchmark)] or [pair[0]]
        return next((point for point in usable if not is_near(*pair) or is_near(point, pair[0])), usable[0])

    def expect(self, processes: int) -> None:
        self.outlook = replace(self.outlook, processes_to_go=processes)

    def measure(
        self, points: Sequence[Point], benchmarks: Sequence[str], purpose: str, role: Role = "search"
    ) -> Search[list[Sample]]:
        """Run each point, and return the samples that hold a value or a bound, and were timed as planned."""
        if self.worth_more and not self.worth_more():
            raise NotWorthMore
        self._asked.update(benchmarks)
        names = tuple(dict.fromkeys([*benchmarks, *self.witnesses]))
        paired, methods = self.pairing.paired(names), self.pairing.methods(names)
        # Until the workers' speeds are known, each block starts with the same reference point: the faster end.
        learning = self.settings.width > 1 and not self._speeds.known(name for name in names if name not in paired)
        first = (self.pairing.anchor,) if paired else (self.ends[self.settings.fixes],) if learning else ()
        shortcuts = self.shortcuts and not self._exact and self.intermittent.isdisjoint(names)
        groups = self._grouped(points, self.settings.most_together)
        blocks = tuple(Block((*first, *group), names, role, methods, shortcuts) for group in groups)
        replies: Sequence[Sample] = yield Measure(blocks, purpose, self.outlook)
        self.processes += len(points)
        broken, kept = self.pairing.review(replies), []
        for sample in replies:
            # An anchor's value beside itself is always its level, so only the first says anything.
            is_news = not (sample.beside and self.pairing.has_level(sample.benchmark))
            sample = self.pairing.levelled(sample, self.samples(self.pairing.anchor, sample.benchmark))
            if sample.run >= len(first):
                kept += [sample] if self._admit(sample) and sample.benchmark not in broken else []
            elif not paired:
                self._speeds.add(sample, None if sample.error or sample.lower_bound else math.log(self._cost(sample)))
            elif is_news:
                self._admit(sample)
        self._speeds.review(replies)
        return kept

    def probe(self, points: Sequence[Point], benchmark: str, purpose: str) -> Search[None]:
        """Give each point one more value to steer by, and take what comes free with it."""
        names = [*self.settings.co_measured.get(benchmark, ()), benchmark]
        if self._rejected:  # Work that fails unseen would go on misleading the search.
            yield from self.inspect(points, [benchmark])
        for _ in range(RUNS_IN_A_MEAN if benchmark in self.intermittent else 1):
            if points := [point for point in points if self.usable(point, benchmark)]:
                yield from self.measure(points, names, purpose)

    def _grouped(self, points: Sequence[Point], most: int) -> list[tuple[Point, ...]]:
        size = max(most, self.settings.together)
        return [tuple(points[start : start + size]) for start in range(0, len(points), size)]

    def trace(self, points: Iterable[Point], benchmark: str, purpose: str) -> Search[None]:
        """Learn the programs of those points that have not been asked for theirs."""
        if new := [point for point in dict.fromkeys(points) if self.programs.of(point, benchmark) is None]:
            groups = self._grouped(new, self.settings.together)
            blocks = tuple(Block(group, (benchmark,), "trace", shortcuts=self.shortcuts) for group in groups)
            for sample in (yield Measure(blocks, purpose, self.outlook)):
                self.programs.add(sample)

    def inspect(self, points: Sequence[Point], benchmarks: Sequence[str]) -> Search[bool]:
        """Do the points do the slow end's work? A timed process does not show the failures that it catches.

        One that does not is skipped from now on. Without a reference, the last of the points stands for the slow end.
        """
        if not self.settings.inspects:
            return True
        keys = [(point, name) for point in points for name in benchmarks]
        if new := dict.fromkeys(key[0] for key in keys if key not in self._inspected and self.usable(*key)):
            blocks = tuple(Block((point,), tuple(benchmarks), "inspect") for point in new)
            replies: Sequence[Sample] = yield Measure(blocks, f"inspecting {' and '.join(map(str, new))}", self.outlook)
            self._inspected = dict.fromkeys(keys) | self._inspected
            # An inspection that failed says nothing: watching a process may make it too slow for its limit.
            self._inspected |= {(s.point, s.benchmark): s for s in replies if s.skipped}
        seen = [sample for key in keys if (sample := self._inspected.get(key))]
        reference = self.settings.reference or [sample for sample in seen if sample.point == points[-1]]
        for sample in seen:
            if sample.point not in self._rejected and (why := objection(sample, reference)):
                self._reject(sample.point, benchmarks, why)
        return self._rejected.isdisjoint(points)

    def _reject(self, point: Point, benchmarks: Sequence[str], why: str) -> None:
        self._rejected.add(point)
        self._skip(point, why)
        for name in benchmarks:
            self._failures[point, name].append(why)
        for key in [key for key in self._samples if key[0] == point and point not in self.ends]:
            del self._samples[key]

    def _skip(self, point: Point, why: str) -> None:
        if point not in self.made_up:
            self.skipped.setdefault(point, why)

    def _admit(self, sample: Sample) -> bool:
        key, error = (sample.point, sample.benchmark), sample.error or objection(sample, self.settings.reference)
        if sample.lower_bound:
            # A timeout is the slowdown that we seek if an end shows it too. Otherwise it is a hang.
            if sample.point in self.ends:
                self._ends_time_out.add(sample.benchmark)
            elif sample.benchmark not in self._ends_time_out:
                error = f"timed out after {sample.value:.0f} s"
        if error:
            self._failures[key].append(error)
            if not self.usable(*key) and sample.benchmark in self._asked:
                self._skip(sample.point, error)
            return False
        self._samples[key].append(sample)
        self.programs.add(sample)
        if not sample.lower_bound:
            self._finished[sample.benchmark].append(sample)
        elif sample.value >= self._longest_timeout.get(sample.benchmark, sample).value:
            self._longest_timeout[sample.benchmark] = sample
        return True

    def samples(self, point: Point, benchmark: str) -> Sequence[Sample]:
        return self._samples.get((point, benchmark), ())

    def without_trials(self, point: Point, benchmark: str) -> list[Sample]:
        """The samples that a report may rest on. A trial run may have met cold caches, or a build beside it."""
        return [sample for sample in self.samples(point, benchmark) if id(sample) not in self._trials]

    def failures(self, point: Point, benchmark: str) -> Sequence[str]:
        """The error of each process that gave neither a value nor a bound."""
        return self._failures.get((point, benchmark), ())

    def usable(self, point: Point, benchmark: str) -> bool:
        """False once a point has failed without ever working, or has failed again and again."""
        forgiven = _FLAKES_FORGIVEN if self._samples.get((point, benchmark)) else 0
        return len(self.failures(point, benchmark)) <= forgiven and point not in self._rejected

    def forget(self, points: Iterable[Point], benchmark: str) -> None:
        for point in points:
            self._samples.pop((point, benchmark), None)

    def _cost(self, sample: Sample) -> float:
        if sample.lower_bound and not sample.bounds_one_call and (finished := self._finished[sample.benchmark]):
            # A timeout gives only seconds, so scale a finished sample's cost by how much longer this one ran.
            return self._cost(finished[0]) * sample.value / max(finished[0].seconds, _SMALLEST_COST)
        value = max(self.pairing.value(sample), _SMALLEST_COST)
        return 1 / value if sample.higher_is_better else value

    def log(self, sample: Sample) -> float:
        return math.log(self._cost(sample)) - self._speeds.of(sample)

    def alike(self, samples: Iterable[Sample]) -> list[float]:
        """The logs, with all timeouts alike. Their bounds differ by the limit of the moment, which is no step."""
        return [self.log(self._longest_timeout[s.benchmark] if s.lower_bound else s) for s in samples]

    def singles(self, point: Point, benchmark: str) -> list[float]:
        """A value for each process."""
        return self.alike(self._samples.get((point, benchmark), ()))

    def logs(self, point: Point, benchmark: str) -> list[float]:
        """The values to steer by. Where only some processes are slower, each is the mean of several."""
        singles = self.singles(point, benchmark)
        if benchmark not in self.intermittent:
            return singles
        means = len(singles) // RUNS_IN_A_MEAN
        return [log_mean(singles[start::means]) for start in range(means)]

    def pooled_logs(self, point: Point, benchmark: str) -> list[float]:
        """The values of all the points that have this one's program. They are only for steering."""
        return [value for each in self.programs.same_program(point, benchmark) for value in self.logs(each, benchmark)]

    def hints(self, pair: Pair, benchmark: str) -> tuple[list[float], list[float]]:
        """The `logs` of both. They are pooled only if the programs differ, or pooling would hide any step."""
        values = self.pooled_logs if self.programs.differ(*pair, benchmark) else self.logs
        return values(pair[0], benchmark), values(pair[1], benchmark)

    def rise(self, before: Point, after: Point, benchmark: str, *, own_first: bool = False) -> float | None:
        """The best guess at the log of the ratio, if both points have values. `own_first` pools only where it must."""
        first, second = self.hints((before, after), benchmark)
        if own_first:
            first, second = (self.logs(p, benchmark) or self.pooled_logs(p, benchmark) for p in (before, after))
        if not first or not second:
            return None
        return noise.contrast([second], [first], self.settings.smallest).quantile(0.5)

    def seconds_per_sample(self, benchmark: str) -> float:
        return statistics.fmean([s.seconds for end in self.ends for s in self.samples(end, benchmark)] or [0.0])

    def by_means(self, before: Sequence[Sample], after: Sequence[Sample]) -> bool:
        """Must these be compared by their means, because only some processes are slower?"""
        known = after[0].benchmark in self.intermittent
        return known or looks_intermittent(self.alike(before), self.alike(after), self.settings.smallest)

    def change(self, before: Sequence[Sample], after: Sequence[Sample]) -> Change:
        by_means = self.by_means(before, after)
        estimate = shift_of_means if by_means else shift
        ratio, low, high = map(math.exp, estimate([*map(self.log, before)], [*map(self.log, after)]))
        (old_below, old_above), (new_below, new_above) = rounding(before), rounding(after)
        low, high = low * math.exp(-new_below - old_above), high * math.exp(new_above + old_below)
        interval = (
            0.0 if any(sample.lower_bound for sample in before) else low,
            None if any(sample.lower_bound for sample in after) or high == math.inf else high,
        )
        costs = ([*map(self._cost, side)] for side in (before, after))
        old, new = (statistics.fmean(each) if by_means else statistics.median(each) for each in costs)
        example = min((*before, *after), key=lambda sample: sample.lower_bound)
        unit = "seconds" if example.higher_is_better else example.unit
        return Change(example.benchmark, ratio, interval, old, new, unit)
