"""Lone, whole runs have a veto.

Pairs, slices and printed times sharpen a comparison, but each can mislead: processes may queue for a lock only when
they run at the same time, a median drops a stall, and a script times only part of its work. So a few plain runs, each
with no other process of ours alive, must not contradict a verdict. They are too few to prove one.

Throughout, a pair's first point is the one that should be the faster.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from bisect_perf.model import Change, Pair, Point
from bisect_perf.model.samples import Block, Sample, Valued, has_value, measured, over_limit
from bisect_perf.search.compare import Comparison
from bisect_perf.search.evidence import Evidence, objection
from bisect_perf.search.requests import Measure, Search, Settings
from bisect_perf.stats.noise import BEYOND_A_BURST, contrast, step_odds
from bisect_perf.stats.ratios import shift

T = TypeVar("T")
Sides = tuple[list[float], list[float]]

_MOST_RUNS = 6  # Of each side.
_MOST_RUNS_IF_SLOWER = 10  # Where they look slower after that many, an all-clear waits for these.
_FAR_MORE = math.log(2.5)  # Pairing changes a ratio a little, and a few runs measure it roughly, but not by this much.
_SEEN_ALONE = math.log(1.2)  # A few lone runs on a busy machine cannot tell less than this from nothing.
_PLAIN_ALONE = math.log(1.5)  # Their best guess seldom misses half of a step this large.
_ODDS = (math.log(1 / 10), math.log(200))  # Below, the runs look no slower. Above, they object.
_LEAST_SECONDS = 0.1  # Starting and ending a process varies by nearly this much.


class Contradicted(Exception):
    """Lone runs of this benchmark contradict the processes that were timed together."""

    def __init__(self, benchmark: str) -> None:
        self.benchmark = benchmark


def retiming_if_contradicted(search: Callable[[Settings], Search[T]], settings: Settings) -> Search[T]:
    """Start the search anew after each contradiction, with that benchmark timed one process at a time."""
    while True:
        try:
            return (yield from search(settings))
        except Contradicted as contradiction:
            name = contradiction.benchmark
            # Whatever comes from the same process can only be timed in the same way.
            alike = settings.methods if name in settings.whole_run else settings.co_measured.get(name, ())
            settings = settings.retiming({name, *alike, *settings.whole_run})


def _objects(sides: Sides, smallest: float) -> bool | None:
    """Is the second side slower, with strong odds and by rank too? None asks for more runs."""
    if (runs := min(map(len, sides))) < 2:
        return None
    odds, (rise, least, _) = step_odds(*sides, smallest), shift(*sides)
    # Four runs a side fall wholly apart by chance once in 70, so only a large gap ends it that early.
    margin = smallest / 2 if runs >= _MOST_RUNS else max(smallest, _FAR_MORE)
    if odds >= _ODDS[1] and least > margin and rise >= smallest:
        return True
    most = _MOST_RUNS_IF_SLOWER if odds > 0 and rise >= smallest else _MOST_RUNS
    return False if odds <= _ODDS[0] or runs >= most else None


def _shows(sides: Sides, size: float, most: float, programs_differ: bool) -> bool | None:
    """Is the second side slower by at least half of `size`, and at most `most`? None asks for more runs.

    Two different programs are a sign of a step that owes nothing to timing, so then the runs need only agree with it.
    """
    if not (runs := min(map(len, sides))):
        return None
    rise, low, high = shift(*sides)
    if programs_differ and size / 2 <= rise <= most:
        return True
    if runs == 1:
        return True if max(size / 2, BEYOND_A_BURST) <= rise <= most else None
    belief = contrast([sides[1]], [sides[0]], _SEEN_ALONE)
    less, more = belief.quantile(0.99) < size / 2, belief.quantile(0.01) > most
    if (less and high < size / 2) or (more and low > most):
        return False
    if runs >= _MOST_RUNS:
        guesses = (rise, belief.quantile(0.5))
        return min(guesses) <= most and (size < _PLAIN_ALONE or max(guesses) >= size / 2)
    if size < _SEEN_ALONE:
        return None if less or belief.quantile(0.5) > most else True
    return True if belief.quantile(0.05) >= size / 2 and belief.quantile(0.5) <= most else None


class Veto:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._settings = evidence, evidence.settings
        self._runs: dict[tuple[Point, str], list[Valued]] = defaultdict(list)
        self._keep(self._settings.hints)
        self.only_printed: dict[str, tuple[float, float]] = {}
        """The printed times whose step the whole process did not show, with its seconds on each side."""

    def _keep(self, samples: Sequence[Sample]) -> None:
        for sample in samples:
            if has_value(sample) and not objection(sample, self._settings.slow_end):
                self._runs[sample.point, sample.benchmark].append(sample)

    def _run(self, pair: Pair, benchmarks: Sequence[str]) -> Search[None]:
        """One more lone run of each side. They share a block, and so a worker."""
        block = Block(tuple(self._evidence.coin.sample(pair, 2)), tuple(benchmarks), "alone")
        self._keep((yield Measure((block,), f"running {pair[0]} and {pair[1]} alone")))

    def _costs(self, pair: Pair, benchmark: str) -> Sides:
        fast, slow = ([*map(self._evidence.log, self._runs[point, benchmark])] for point in pair)
        return fast, slow

    def _is_timed_together(self, benchmark: str) -> bool:
        return bool(self._evidence.pairing.methods([benchmark]))

    def check_steps(self, pair: Pair, changes: Sequence[Change]) -> Search[list[Change]]:
        """The confirmed slowdowns that stand. It raises `Contradicted` for one that lone runs do not show."""
        waiting = [change for change in changes if self._is_timed_together(change.benchmark)]
        for taken in range(_MOST_RUNS + 1):
            shown = {change: self._shows(pair, change) for change in waiting}
            waiting = [change for change in waiting if not shown[change]]
            for change in waiting:
                if shown[change] is False or taken == _MOST_RUNS:
                    raise Contradicted(change.benchmark)
            if waiting:
                yield from self._run(pair, [change.benchmark for change in waiting])
        standing = []
        for change in changes:
            if not (yield from self._is_only_printed(pair, change)):
                standing.append(change)
        return standing

    def _shows(self, pair: Pair, change: Change) -> bool | None:
        if any(map(over_limit, self._runs[pair[1], change.benchmark])):
            return True
        size, is_bound = math.log(change.ratio), change.interval[1] is None
        most, programs = math.inf if is_bound else size + _FAR_MORE, self._evidence.programs
        return _shows(self._costs(pair, change.benchmark), size, most, programs.differ(*pair, change.benchmark))

    def _is_only_printed(self, pair: Pair, change: Change) -> Search[bool]:
        """Does the whole process plainly lack half of the seconds that a printed time claims?"""
        evidence, name, claimed = self._evidence, change.benchmark, change.after - change.before
        wall = next(iter(evidence.whole_run), None)
        samples = [sample for point in pair for sample in evidence.samples(point, name)]
        # A cost that is longer than its process was never read from a clock, and is taken at its word.
        are_times = all(s.printed and s.unit == "seconds" and not s.higher_is_better for s in samples)
        if self._settings.chosen or not wall or claimed < _LEAST_SECONDS or not are_times:
            return False
        if any(sample.value > sample.seconds for sample in samples):
            return False

        def values(benchmark: str) -> list[list[float]]:
            return [[sample.value for sample in evidence.samples(point, benchmark)] for point in pair]

        if not all(values(wall)) or shift(*values(wall))[0] >= claimed / 2:
            return False
        for _ in range(_MOST_RUNS // 2):  # These bring the script's other times too.
            yield from evidence.probe(pair, name, f"timing the whole process at {pair[0]} and {pair[1]}")
        others = [other for other in self._settings.co_measured.get(name, ()) if all(values(other))]
        fallen = sum(max(0.0, -shift(*values(other))[0]) for other in others)
        if shift(*values(wall))[2] + fallen >= claimed / 2:
            return False
        fast, slow = map(statistics.median, values(wall))
        self.only_printed[name] = (fast, slow)
        return True

    def check_slower(self, pair: Pair, results: Mapping[str, Comparison]) -> Search[dict[str, Comparison]]:
        """The results, with `check_steps` applied to those that are slower."""
        yield from self.check_steps(pair, [r.change for r in results.values() if r.verdict == "slower" and r.change])
        return {name: self.doubted(result) for name, result in results.items()}

    def doubted(self, result: Comparison) -> Comparison:
        whole = self.only_printed.get(result.benchmark)
        return replace(result, verdict="unclear", doubt="only printed", whole=whole) if whole else result

    def check_all_clear(self, pair: Pair, results: Mapping[str, Comparison]) -> Search[dict[str, Comparison]]:
        """The results, in doubt where they rule out every slowdown and the whole process is slower.

        It raises `Contradicted` for a benchmark that is slower alone than beside other processes.
        """
        checked = dict(results)
        if any(result.verdict not in ("same", "faster") for result in results.values()):
            return checked
        costs = [name for name in results if self._is_timed_together(name)]
        costs += [name for name in self._evidence.whole_run if costs and self._is_timed_together(name)]
        wholes = [name for name in results if self._settings.inspects and self._may_tell_whole(pair, name)]
        for taken in range(_MOST_RUNS_IF_SLOWER + 1):
            for name in costs[:]:
                objects = self._cost_objects(pair, name)
                if objects or (objects is None and taken == _MOST_RUNS_IF_SLOWER):
                    raise Contradicted(name)
                if objects is False:
                    costs.remove(name)
            for name in wholes[:]:
                if (objects := self._whole_objects(pair, name)) is not None:
                    wholes.remove(name)
                if objects:
                    fast, slow = map(statistics.median, self._wholes(pair, name))
                    noted = replace(results[name], whole=(fast, slow))
                    doubted = replace(noted, verdict="unclear", doubt="whole run")
                    checked[name] = noted if self._settings.chosen else doubted
            if not (costs or wholes):
                break
            # The benchmarks of one process make up its whole time, so the same ones run each time.
            yield from self._run(pair, list(dict.fromkeys([*(results if wholes else ()), *costs])))
        return checked

    def _cost_objects(self, pair: Pair, benchmark: str) -> bool | None:
        if any(map(over_limit, self._runs[pair[1], benchmark])):
            return True
        smallest = math.log1p(self._settings.min_change_of(benchmark))
        return _objects(self._costs(pair, benchmark), max(smallest, _SEEN_ALONE))

    def _may_tell_whole(self, pair: Pair, benchmark: str) -> bool:
        samples = self._evidence.samples(pair[1], benchmark)
        return self._is_timed_together(benchmark) or any(sample.whole for sample in measured(samples))

    def _wholes(self, pair: Pair, benchmark: str) -> Sides:
        fast, slow = ([s.whole for s in measured(self._runs[point, benchmark]) if s.whole] for point in pair)
        return fast, slow

    def _whole_objects(self, pair: Pair, benchmark: str) -> bool | None:
        fast, slow = self._wholes(pair, benchmark)
        if not (fast and slow):
            return False if any(sample.role == "alone" for sample in self._runs[pair[1], benchmark]) else None
        smallest = max(self._settings.smallest, math.log1p(_LEAST_SECONDS / statistics.median(fast)))
        return _objects(([*map(math.log, fast)], [*map(math.log, slow)]), smallest)
