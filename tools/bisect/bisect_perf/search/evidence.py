"""The samples of one search, as logs of costs that can be compared."""

import math
import random
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from bisect_perf.model import Change, Outlook, Pair, Point
from bisect_perf.model.samples import (
    Block,
    Failed,
    Inspected,
    Measured,
    OverLimit,
    Role,
    Sample,
    Traced,
    Valued,
    has_value,
    how_it_failed,
    measured,
    over_limit,
)
from bisect_perf.search.pairing import Pairing, WorkerSpeeds
from bisect_perf.search.requests import Measure, Search, Settings
from bisect_perf.stats import noise
from bisect_perf.stats.intermittent import looks_intermittent
from bisect_perf.stats.ratios import log_mean, shift, shift_of_means

RUNS_IN_A_MEAN = 12  # If a quarter of the processes are slow, 97% of such means hold a slow one.
_FLAKES_FORGIVEN = 2  # A point that has worked may fail by accident, but one that keeps failing would stall the search.
_SMALLEST_COST = 1e-12  # A reproducer may report zero, which has no log.
_NO_OUTLOOK = Outlook()


def objection(sample: Sample, slow_end: Sequence[Sample]) -> str:
    """Why the sample did other work than those of the slow end, or nothing if it can be compared with them.

    Work that fails is often quick. A point that swallows an error which the slow end does not have would look fast,
    and the commit that repairs it would take the blame.
    """
    if not (others := [each for each in slow_end if each.benchmark == sample.benchmark and not over_limit(each)]):
        return ""
    expected = {failure.what for each in others for failure in each.swallowed}
    if unexpected := [failure for failure in sample.swallowed if failure.what not in expected]:
        return f"it went on after a failure: {unexpected[0]}"
    # Two sides that end differently did different work, whichever of them ends with an error.
    endings = [{failure.what for failure in each.swallowed if failure.ends} for each in (sample, *others)]
    if not over_limit(sample) and endings[0] not in endings[1:]:
        own, usual = (", ".join(sorted(each)) or "no error" for each in endings[:2])
        return f"it ends with {own}, and {others[0].point} with {usual}"
    counts = {each.printed.among for each in measured(others) if each.printed}
    if isinstance(sample, Measured) and sample.printed and counts and sample.printed.among not in counts:
        return "it prints another number of times under this label, so they cannot be matched"
    return ""


def rounding(samples: Sequence[Valued]) -> tuple[float, float]:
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
        program = sample.program if isinstance(sample, Measured | Traced) else ""
        known = self._of_all(sample.benchmark)
        known[sample.point] = program or known.get(sample.point, "")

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

    Every request for samples asks for the `whole_run` times too.
    """

    def __init__(self, settings: Settings, ends: Pair, whole_run: Sequence[str] = ()) -> None:
        self.settings, self.ends, self.whole_run = settings, ends, tuple(whole_run)
        self.coin = random.Random(f"{settings.seed} {ends[0]} {ends[1]}")
        self.skipped: dict[Point, Sample] = {}  # Each with the first failure that made it unusable.
        self.intermittent: set[str] = set()  # The benchmarks that are slower in only some processes.
        self.processes = 0
        self.cleared = 0  # How many suspects did not hold up on new samples.
        self.made_up: set[Point] = set()  # The points with a step undone, which are in nobody's history.
        self.pairing, self.programs = Pairing(settings.methods), Programs(settings.co_measured)
        self._inspected: dict[tuple[Point, str], Sample | None] = {}
        self._rejected: set[Point] = set()  # The points whose inspection showed other work than the slow end's.
        self._trials = {id(sample) for sample in settings.hints}
        self._samples: dict[tuple[Point, str], list[Valued]] = defaultdict(list)
        self._failures: dict[tuple[Point, str], list[Sample]] = defaultdict(list)
        self._code: dict[Point, str] = {}
        self._asked: set[str] = set()
        self._ends_pass_limit: set[str] = set()
        self._highest_bound: dict[str, Valued] = {}
        self._first_finished: dict[str, Measured] = {}
        self._speeds = WorkerSpeeds()
        for sample in settings.hints if settings.width == 1 else ():
            self._admit(sample)

    def ratio(self, pair: Pair, benchmark: str) -> float | None:
        """The best guess at the later point's cost over the earlier one's. The first of `pair` is the faster."""
        rise = self.rise(*pair, benchmark)
        return None if rise is None else math.exp(-rise if self.settings.fixes else rise)

    def measure(
        self,
        points: Sequence[Point],
        benchmarks: Sequence[str],
        purpose: str,
        role: Role = "search",
        *,
        may_fork: bool = True,
        outlook: Outlook = _NO_OUTLOOK,
    ) -> Search[list[Valued]]:
        """Run each point, and return the samples that hold a value or a bound, and were timed as planned."""
        self._asked.update(benchmarks)
        names, faster_end = tuple(dict.fromkeys([*benchmarks, *self.whole_run])), self.ends[self.settings.fixes]
        paired, methods = self.pairing.paired(names), self.pairing.methods(names)
        # A block starts with the faster end if that is the reference process, or until the workers' speeds are known.
        learning = self.settings.width > 1 and not self._speeds.known(name for name in names if name not in paired)
        first = (faster_end,) if paired or learning else ()
        # Forks share their parent's luck, which may be what cleared a suspect or makes only some processes slow.
        may_fork = may_fork and not self.cleared and self.intermittent.isdisjoint(names)
        groups = self._grouped(points, self.settings.most_together)
        blocks = tuple(Block((*first, *group), names, role, methods, may_fork) for group in groups)
        replies: Sequence[Sample] = yield Measure(blocks, purpose, outlook)
        self.processes += len(points)
        broken, kept = self.pairing.review(replies), list[Valued]()
        for sample in replies:
            # The reference's value over itself is always its level, so only its first says anything.
            is_new = True
            if isinstance(sample, Measured) and sample.reference:
                is_new = self.pairing.fix_level(sample, self.samples(faster_end, sample.benchmark))
            if sample.run >= len(first):
                kept += [valued] if (valued := self._admit(sample)) and sample.benchmark not in broken else []
            elif not paired:
                self._speeds.add(sample, math.log(self._cost(sample)) if isinstance(sample, Measured) else None)
            elif is_new:
                self._admit(sample)
        self._speeds.review(replies)
        return kept

    def probe(
        self, points: Sequence[Point], benchmark: str, purpose: str, outlook: Outlook = _NO_OUTLOOK
    ) -> Search[None]:
        """Give each point one more value to steer by, and take what comes free with it."""
        names = [*self.settings.co_measured.get(benchmark, ()), benchmark]
        if self._rejected:  # Work that fails unseen would go on misleading the search.
            yield from self.inspect(points, [benchmark])
        for _ in range(RUNS_IN_A_MEAN if benchmark in self.intermittent else 1):
            if points := [point for point in points if self.usable(point, benchmark)]:
                yield from self.measure(points, names, purpose, outlook=outlook)

    def _grouped(self, points: Sequence[Point], most: int) -> list[tuple[Point, ...]]:
        size = max(most, self.settings.together)
        return [tuple(points[start : start + size]) for start in range(0, len(points), size)]

    def trace(self, points: Iterable[Point], benchmark: str, purpose: str) -> Search[None]:
        """Learn the programs of those points that have not been asked for theirs."""
        if new := [point for point in dict.fromkeys(points) if self.programs.of(point, benchmark) is None]:
            groups = self._grouped(new, self.settings.together)
            blocks = tuple(Block(group, (benchmark,), "trace", may_fork=not self.cleared) for group in groups)
            for sample in (yield Measure(blocks, purpose)):
                self.programs.add(sample)

    def inspect(self, points: Sequence[Point], benchmarks: Sequence[str]) -> Search[bool]:
        """Do the points do the slow end's work? A timed process does not show the failures that it catches.

        One that does not is skipped from now on. Without samples of it, the last of the points stands for the slow end.
        """
        if not self.settings.inspects:
            return True
        keys = [(point, name) for point in points for name in benchmarks]
        if new := dict.fromkeys(key[0] for key in keys if key not in self._inspected and self.usable(*key)):
            blocks = tuple(Block((point,), tuple(benchmarks), "inspect") for point in new)
            replies: Sequence[Sample] = yield Measure(
                blocks, f"inspecting {' and '.join(dict.fromkeys(map(str, new)))}"
            )
            self._inspected = dict.fromkeys(keys) | self._inspected
            # An inspection that failed says nothing: watching a process may make it too slow for its limit.
            self._inspected |= {(s.point, s.benchmark): s for s in replies if isinstance(s, Inspected)}
        seen = [sample for key in keys if (sample := self._inspected.get(key))]
        slow_end = self.settings.slow_end or [sample for sample in seen if sample.point == points[-1]]
        for sample in seen:
            if sample.point not in self._rejected and (why := objection(sample, slow_end)):
                self._reject(sample.point, benchmarks, why)
        return self._rejected.isdisjoint(points)

    def _reject(self, point: Point, benchmarks: Sequence[str], why: str) -> None:
        self._rejected.add(point)
        for name in benchmarks:
            self._failures[point, name].append(failure := Failed(point, name, why))
            self._skip(failure)
        for key in [key for key in self._samples if key[0] == point and point not in self.ends]:
            del self._samples[key]

    def _skip(self, failure: Sample) -> None:
        if failure.point not in self.made_up:
            self.skipped.setdefault(failure.point, failure)

    def _admit(self, sample: Sample) -> Valued | None:
        """Keep a sample as a value and return it, or else keep it as a failure."""
        key, name = (sample.point, sample.benchmark), sample.benchmark
        if has_value(sample) and over_limit(sample) and sample.point in self.ends:
            self._ends_pass_limit.add(name)
        if has_value(sample) and (why := objection(sample, self.settings.slow_end)):
            sample = Failed(*key, why)
        # Passing a limit is the slowdown that we seek if an end does it too. Otherwise it is a hang.
        if not has_value(sample) or (over_limit(sample) and name not in self._ends_pass_limit):
            self._failures[key].append(sample)
            if not self.usable(*key) and name in self._asked:
                self._skip(sample)
            return None
        self._samples[key].append(sample)
        self.programs.add(sample)
        if isinstance(sample, Measured):
            self._first_finished.setdefault(name, sample)
            self._code[sample.point] = sample.code
        elif sample.value >= self._highest_bound.get(name, sample).value:
            self._highest_bound[name] = sample
        return sample

    def samples(self, point: Point, benchmark: str) -> Sequence[Valued]:
        return self._samples.get((point, benchmark), ())

    def without_trials(self, point: Point, benchmark: str) -> list[Valued]:
        """The samples that a report may rest on. A trial run may have met cold caches, or a build beside it."""
        return [sample for sample in self.samples(point, benchmark) if id(sample) not in self._trials]

    def failures(self, point: Point, benchmark: str) -> Sequence[Sample]:
        """The samples that gave neither a value nor a bound."""
        return self._failures.get((point, benchmark), ())

    def error(self, point: Point, benchmark: str) -> str:
        """The type of error for which a point cannot be used, which those that fail alike share. Empty if it can."""
        if self.usable(point, benchmark):
            return ""
        return how_it_failed(next(iter(self.failures(point, benchmark)), None) or self.skipped[point])

    def same_code(self, one: Point, other: Point) -> bool:
        """Were both seen to install the very same files, as a commit that edits only documents and its parent do?"""
        return bool(self._code.get(one)) and self._code.get(one) == self._code.get(other)

    def usable(self, point: Point, benchmark: str) -> bool:
        """False once a point has failed without ever working, or has failed again and again."""
        forgiven = _FLAKES_FORGIVEN if self._samples.get((point, benchmark)) else 0
        return len(self.failures(point, benchmark)) <= forgiven and point not in self._rejected

    def share(self, known: Point, other: Point) -> None:
        """If two points have the same versions, let the second have the samples of the first."""
        if (known.python, known.versions, known.variables) == (other.python, other.versions, other.variables):
            for name in [name for point, name in self._samples if point == known]:
                self._samples[other, name] = self._samples[other, name] or self._samples[known, name]

    def forget(self, points: Iterable[Point], benchmark: str) -> None:
        for point in points:
            self._samples.pop((point, benchmark), None)

    def _cost(self, sample: Valued) -> float:
        finished = self._first_finished.get(sample.benchmark)
        if isinstance(sample, OverLimit) and sample.limit == "time" and not sample.is_one_call and finished:
            # A timeout gives only seconds, so scale a finished sample's cost by how much longer this one ran.
            return self._cost(finished) * sample.value / max(finished.seconds, _SMALLEST_COST)
        value = max(self.pairing.value(sample), _SMALLEST_COST)
        return 1 / value if sample.higher_is_better else value

    def log(self, sample: Valued) -> float:
        return math.log(self._cost(sample)) - self._speeds.of(sample)

    def alike(self, samples: Iterable[Valued]) -> list[float]:
        """The logs, with all that passed a limit alike. Their bounds differ by chance, which is no step."""
        return [self.log(self._highest_bound[s.benchmark] if over_limit(s) else s) for s in samples]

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

    def by_means(self, before: Sequence[Valued], after: Sequence[Valued]) -> bool:
        """Must these be compared by their means, because only some processes are slower?"""
        known = after[0].benchmark in self.intermittent
        return known or looks_intermittent(self.alike(before), self.alike(after), self.settings.smallest)

    def change(self, before: Sequence[Valued], after: Sequence[Valued]) -> Change:
        by_means = self.by_means(before, after)
        estimate = shift_of_means if by_means else shift
        ratio, low, high = map(math.exp, estimate([*map(self.log, before)], [*map(self.log, after)]))
        (old_below, old_above), (new_below, new_above) = rounding(before), rounding(after)
        low, high = low * math.exp(-new_below - old_above), high * math.exp(new_above + old_below)
        interval = (
            0.0 if any(map(over_limit, before)) else low,
            None if any(map(over_limit, after)) or high == math.inf else high,
        )
        costs = ([*map(self._cost, side)] for side in (before, after))
        old, new = (statistics.fmean(each) if by_means else statistics.median(each) for each in costs)
        example = min((*before, *after), key=over_limit)
        unit = "seconds" if example.higher_is_better else example.unit
        return Change(example.benchmark, ratio, interval, old, new, unit)
