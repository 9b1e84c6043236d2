"""The samples of one search, as logs of costs that can be compared."""

import math
import random
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence

from bisect_perf.model import Block, Change, Point, Role, Sample
from bisect_perf.search.programs import Programs
from bisect_perf.search.requests import Measure, Search, Settings
from bisect_perf.search.worker_speeds import WorkerSpeeds
from bisect_perf.stats import noise
from bisect_perf.stats.ratios import shift

_FLAKES_FORGIVEN = 2
_SMALLEST_COST = 1e-12


class Evidence:
    """`ends` are the two points between which a change is sought."""

    def __init__(self, settings: Settings, ends: tuple[Point, Point]) -> None:
        self.settings = settings
        self.coin = random.Random(f"{settings.seed} {ends[0]} {ends[1]}")
        self.skipped: dict[Point, str] = {}
        self.processes = 0
        self._ends = ends
        self._samples: dict[tuple[Point, str], list[Sample]] = defaultdict(list)
        self._failures: dict[tuple[Point, str], int] = defaultdict(int)
        self._ends_time_out: set[str] = set()
        self._finished: dict[str, list[Sample]] = defaultdict(list)
        self._paces = WorkerSpeeds()
        self.programs = Programs(settings.co_measured)
        for sample in settings.hints if settings.width == 1 else ():
            self._admit(sample)

    def measure(
        self, points: Sequence[Point], benchmarks: Sequence[str], purpose: str, role: Role = "search"
    ) -> Search[list[Sample]]:
        """Run each point, and return the samples that hold a value."""
        # Workers differ in speed, so until theirs are known each block starts with a yardstick: the faster end.
        pacing = self.settings.width > 1 and not self._paces.known(benchmarks)
        yardstick = (self._ends[self.settings.fixes],) if pacing else ()
        blocks = tuple(Block((*yardstick, *group), tuple(benchmarks), role) for group in self._grouped(points))
        replies: Sequence[Sample] = yield Measure(blocks, purpose)
        self.processes += len(points)
        kept = []
        for sample in replies:
            if sample.run >= len(yardstick):
                kept += [sample] if self._admit(sample) else []
            else:
                self._paces.add(sample, None if sample.error or sample.lower_bound else math.log(self._cost(sample)))
        self._paces.review(replies)
        return kept

    def _grouped(self, points: Sequence[Point]) -> list[tuple[Point, ...]]:
        size = self.settings.together
        return [tuple(points[start : start + size]) for start in range(0, len(points), size)]

    def trace(self, points: Iterable[Point], benchmark: str, purpose: str) -> Search[None]:
        """Learn the programs of those points that have not been asked for theirs."""
        if new := [point for point in dict.fromkeys(points) if self.programs.of(point, benchmark) is None]:
            blocks = tuple(Block(group, (benchmark,), "trace") for group in self._grouped(new))
            for sample in (yield Measure(blocks, purpose)):
                self.programs.add(sample)

    def with_co_measured(self, benchmark: str) -> list[str]:
        return [*self.settings.co_measured.get(benchmark, ()), benchmark]

    def _admit(self, sample: Sample) -> bool:
        key, error = (sample.point, sample.benchmark), sample.error
        if sample.lower_bound:
            # A timeout is the slowdown that we seek if an end shows it too. Otherwise it is a hang.
            if sample.point in self._ends:
                self._ends_time_out.add(sample.benchmark)
            elif sample.benchmark not in self._ends_time_out:
                error = f"timed out after {sample.value:.0f} s"
        if error:
            self._failures[key] += 1
            if not self.usable(*key):
                self.skipped.setdefault(sample.point, error)
            return False
        self._samples[key].append(sample)
        self.programs.add(sample)
        if not sample.lower_bound:
            self._finished[sample.benchmark].append(sample)
        return True

    def usable(self, point: Point, benchmark: str) -> bool:
        """False once a point has failed without ever working, or has failed again and again."""
        key = (point, benchmark)
        return self._failures.get(key, 0) <= (_FLAKES_FORGIVEN if self._samples.get(key) else 0)

    def forget(self, points: Iterable[Point], benchmark: str) -> None:
        for point in points:
            self._samples.pop((point, benchmark), None)

    def _cost(self, sample: Sample) -> float:
        if sample.lower_bound and (finished := self._finished[sample.benchmark]):
            # The measure took this many times longer than one that finished.
            return self._cost(finished[0]) * sample.value / max(finished[0].seconds, _SMALLEST_COST)
        value = max(sample.value, _SMALLEST_COST)
        return 1 / value if sample.higher_is_better else value

    def log(self, sample: Sample) -> float:
        return math.log(self._cost(sample)) - self._paces.of(sample)

    def logs(self, point: Point, benchmark: str) -> list[float]:
        return [self.log(sample) for sample in self._samples.get((point, benchmark), ())]

    def likely(self, point: Point, benchmark: str) -> list[float]:
        """The values of all the points that have this one's program. They are only for steering."""
        return [value for twin in self.programs.same_program(point, benchmark) for value in self.logs(twin, benchmark)]

    def hints(self, pair: tuple[Point, Point], benchmark: str) -> tuple[list[float], list[float]]:
        """The values to steer by at two points. Where their programs are the same, the cost may still differ."""
        values = self.likely if self.programs.differ(*pair, benchmark) else self.logs
        return values(pair[0], benchmark), values(pair[1], benchmark)

    def rise(self, before: Point, after: Point, benchmark: str) -> float | None:
        """The best guess at the log of the ratio, if both points have samples."""
        first, second = self.hints((before, after), benchmark)
        if not first or not second:
            return None
        return noise.contrast([second], [first], self.settings.smallest).quantile(0.5)

    def price(self, benchmark: str) -> float:
        """The mean seconds that a sample has cost at the two ends."""
        return statistics.fmean(s.seconds for end in self._ends for s in self._samples[end, benchmark])

    def change(self, before: Sequence[Sample], after: Sequence[Sample]) -> Change:
        ratio, low, high = map(math.exp, shift([*map(self.log, before)], [*map(self.log, after)]))
        interval = (
            0.0 if any(sample.lower_bound for sample in before) else low,
            None if any(sample.lower_bound for sample in after) else high,
        )
        old, new = (statistics.median(map(self._cost, side)) for side in (before, after))
        like = min((*before, *after), key=lambda sample: sample.lower_bound)
        return Change(like.benchmark, ratio, interval, old, new, "seconds" if like.higher_is_better else like.unit)
