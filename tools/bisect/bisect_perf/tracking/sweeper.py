"""Taking what a history lacks: a trial of each revision, rounds of revisions timed together, and a test of each step.

Everything is saved as it comes, so an interrupted sweep goes on where it stopped.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from bisect_perf.errors import BuildError, InputError, MeasureError
from bisect_perf.measure.sampler import Sampler
from bisect_perf.measure.timing import most_alive, with_methods
from bisect_perf.measure.trial_runs import TrialRuns
from bisect_perf.model import Point, digest
from bisect_perf.model.samples import Block, Failed, Measured, OverLimit, Sample, Skipped, has_value, measured
from bisect_perf.search.evidence import objection
from bisect_perf.search.gate import confirm_steps
from bisect_perf.search.requests import Measure, Settings
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import last_line
from bisect_perf.tracking.comparisons import Comparisons
from bisect_perf.tracking.pairs import Pair, PairFile, Round, Verdict, pair_files
from bisect_perf.tracking.results import ResultsWriter
from bisect_perf.tracking.rounds import Couple, Group, Taken, next_round
from bisect_perf.workloads.catalogue import is_whole_run
from bisect_perf.workloads.protocol import Workload

_NEARLY = 0.8  # A few rounds may understate a step, so one of this share of the smallest is tested too.
_SMALLEST_VALUE = 1e-12  # A reproducer may report zero, which has no ratio.


def _round(name: str, version: str, samples: dict[str, Measured]) -> Round:
    """Paired samples have the same reference process beside them, which cancels."""
    paired = all(sample.reference for sample in samples.values())
    values = (max(s.value / s.reference if paired else s.value, _SMALLEST_VALUE) for s in samples.values())
    costs = [1 / value if s.higher_is_better else value for value, s in zip(values, samples.values(), strict=True)]
    relative = {key: float(f"{cost / costs[0]:.5g}") for key, cost in zip(samples, costs, strict=True)}
    return Round(name, version, "paired" if paired else "in turn", relative)


class Sweeper:
    """`keys` are the revisions that were asked for, and `point_of` gives any revision its point.

    Benchmarks go by the names that samples have. `problems` gains whatever could not be measured.
    """

    def __init__(
        self,
        keys: Sequence[str],
        benchmarks: Sequence[str],
        point_of: Callable[[str], Point],
        workload: Workload,
        sampler: Sampler,
        trial_runs: TrialRuns,
        settings: Settings,
        writer: ResultsWriter,
        pairs: PairFile,
        cache: Cache,
        problems: dict[str, str],
    ) -> None:
        self._keys, self._names, self._point_of, self._workload = set(keys), benchmarks, point_of, workload
        self._sampler, self._trial_runs, self._settings, self._cache = sampler, trial_runs, settings, cache
        self._writer, self._table, self._pairs, self._problems = writer, writer.table, pairs, problems
        self.measured: set[str] = set()
        self._points: dict[str, Point] = {}
        self._trials: dict[str, dict[str, Sample]] = {}
        self._timing_out: set[tuple[str, str]] = set()
        self._counts = {key: writer.counts(key) for key in self._table.versions}
        self._unfit = {key: set(cache.recall("skips", self._skips_key(key)) or ()) for key in self._table.versions}
        """By revision, the benchmarks that do not apply to it or have failed there. Its neighbours meet across it."""
        others = (each for each in pair_files(writer.folder) if each.machine != pairs.machine)
        self._elsewhere = [each for each in others if each.device == pairs.device]

    def _skips_key(self, key: str) -> str:
        """asv's format cannot tell a skipped benchmark from one that was never tried, so the cache remembers."""
        return digest(self._sampler.executor.machine, self._workload.identity, self._table.point(key))

    def _comparisons(self, name: str, files: Sequence[PairFile]) -> Comparisons:
        recorded = self._writer.recorded_name(name)
        rows = [(each.machine, row) for each in files for row in each.rows if (row.benchmark, row.version) == recorded]
        return Comparisons(rows, self._table, self._pairs.machine)

    def _taken(self, name: str) -> Taken:
        own, anywhere = (self._comparisons(name, [self._pairs, *more]) for more in ((), self._elsewhere))
        counts = Counter(key for each in own.rounds for key in each.costs)
        # A test with no rounds before it was of a timeout, which needs none to show that it is worth one.
        timing_out = {key for key in own.keys if not counts[key]} | {k for k, n in self._timing_out if n == name}
        line = [key for key in self._line(name, anywhere) if key not in timing_out]
        compared = [each.costs.keys() for each in anywhere.rounds]
        return Taken(line, {key: counts[key] for key in line if key in self._keys}, compared)

    def _line(self, name: str, comparisons: Comparisons) -> list[str]:
        """The revisions that were asked for or are recorded, and that the benchmark runs on."""
        known = {*self._keys, *comparisons.keys, *(key for key, counts in self._counts.items() if counts.get(name))}
        return [key for key in self._table.versions if key in known and name not in self._unfit[key]]

    def _next_round(self, rounds: int) -> list[Group]:
        trials = [trial for each in self._trials.values() for trial in each.values()]
        most = max(2, most_alive(trials, self._sampler.limits.memory)) if self._settings.may_pair else 2
        return next_round({name: self._taken(name) for name in self._names}, rounds, most)

    def _admit(self, key: str, sample: Sample) -> bool:
        """Whether a sample holds a value to record. If not, this notes why."""
        name = sample.benchmark
        # Work that fails is often quick, so a revision must not go on after a failure that another does not have.
        tried = measured(trials[name] for trials in self._trials.values() if name in trials)
        soundest = sorted(tried, key=lambda trial: len(trial.swallowed))
        if has_value(sample) and (why := objection(sample, soundest[:1])):
            sample = Failed(sample.point, name, why)
        if isinstance(sample, Measured):
            return True
        if has_value(sample):
            self._timing_out.add((key, name))
        else:
            self._unfit[key].add(name)
        if isinstance(sample, Skipped):
            skips = self._cache.recall("skips", self._skips_key(key)) or ()
            self._cache.remember("skips", self._skips_key(key), sorted({*skips, name}))
        else:
            self._problems[f"{self._table.label(key)} {name}"] = last_line(sample.reason)
        self._writer.add(key, [sample])
        return False

    def _try(self, keys: Iterable[str]) -> None:
        """Run each revision once, to learn what applies to it and how it can be timed."""
        for key in sorted(set(keys) - self._trials.keys(), key=self._table.rank):
            try:
                self._points[key] = self._point_of(key)
            except (BuildError, MeasureError, InputError) as error:
                self._problems[self._table.label(key)], self._trials[key] = last_line(str(error)), {}
                self._unfit[key].update(self._names)
        new = {key: point for key, point in self._points.items() if key not in self._trials}
        self._trial_runs.run([*new.values()])
        for key, point in new.items():
            samples = self._trial_runs.at(point)
            by_name = {sample.benchmark: sample for sample in samples}
            # A reproducer that fails or times out does not say what it would have yielded.
            stopped = next((s for s in samples if isinstance(s, Failed | OverLimit)), None)
            absent = stopped or Failed(point, "", "it is absent, renamed or unreadable there")
            self._trials[key] = {name: by_name.get(name) or replace(absent, benchmark=name) for name in self._names}
        for key in new:
            for sample in self._trials[key].values():
                self._admit(key, sample)

    def _timed(self, settings: Settings, keys: Iterable[str], names: Sequence[str]) -> Settings:
        trials = [self._trials[key][name] for key in keys for name in names]
        return with_methods(settings, names, trials, self._sampler.limits.memory, self._workload.runs_whole)

    def _block(self, group: Group, shuffler: random.Random) -> Block:
        # No step is known yet, so all are timed as a small one would be. A worker can pair what it is given whole.
        careful = replace(self._settings, min_change=0.0, may_pair=self._pairs.device == "cpu" and len(group.keys) > 1)
        methods = self._timed(careful, group.keys, group.benchmarks).methods
        points = tuple(self._points[key] for key in shuffler.sample(group.keys, len(group.keys)))
        return Block(points, group.benchmarks, "sweep", tuple(methods.items()))

    def _record(self, group: Group, samples: Sequence[Sample], rounds: int) -> None:
        values: dict[str, dict[str, Measured]] = {}
        for key in group.keys:
            own = {sample.benchmark: sample for sample in samples if sample.point == self._points[key]}
            absent = Failed(self._points[key], "", "it gave no value this time")
            taken = (own.get(name) or replace(absent, benchmark=name) for name in group.benchmarks)
            values[key] = {s.benchmark: s for s in measured(sample for sample in taken if self._admit(key, sample))}
            # A revision that serves to tie others in runs more often, and its first samples are enough.
            self._writer.add(key, [s for name, s in values[key].items() if self._counts[key].get(name, 0) < rounds])
            self._counts[key] = self._writer.counts(key)
            self.measured.add(key)
        for name in group.benchmarks:
            if samples_of := {key: values[key][name] for key in group.keys if name in values[key]}:
                self._pairs.rows.append(_round(*self._writer.recorded_name(name), samples_of))
        self._pairs.save()

    def measure(self, rounds: int) -> None:
        """Take samples until each revision has had `rounds` rounds, and can be compared with its neighbours."""
        shuffler, width = random.Random(self._settings.seed), self._sampler.executor.width
        while groups := self._next_round(rounds):
            if needed := {key for group in groups for key in group.keys} - self._trials.keys():
                # A revision that has failed before may be all that seems to be lacking, so such ones go first.
                self._try([key for key in needed if not self._counts[key]] or needed)
                continue
            for batch in (groups[start : start + width] for start in range(0, len(groups), width)):
                blocks = tuple(self._block(group, shuffler) for group in batch)
                samples = self._sampler.measure(Measure(blocks, f"round {batch[0].round} of {rounds}"))
                names = dict.fromkeys(sample.block for sample in samples)
                for group, block in zip(batch, names, strict=True):
                    self._record(group, [sample for sample in samples if sample.block == block], rounds)

    def _suggested(self, name: str) -> Iterator[tuple[Couple, float, bool]]:
        """For each couple: the log of a change that is worth a test or else 0, and whether one is confirmed."""
        known, least = self._comparisons(name, [self._pairs, *self._elsewhere]), self._settings.min_change_of(name)
        for couple in (each for each in pairwise(self._line(name, known)) if not self._keys.isdisjoint(each)):
            old, new = ((key, name) in self._timing_out for key in couple)
            verdict, estimate = known.verdict(*couple), known.between(*couple)
            if verdict and (verdict.confirmed or verdict.min_change <= 100 * least + 1e-9):
                yield couple, 0.0, verdict.confirmed
            elif old != new:
                yield couple, math.inf if new else -math.inf, False
            else:
                size = math.log(estimate.ratio) if estimate else 0.0
                yield couple, size if abs(size) >= _NEARLY * math.log1p(least) else 0.0, False

    def _candidates(self) -> dict[tuple[Couple, bool], list[str]]:
        """By couple, and by whether it got faster, the benchmarks to test. Slowdowns come first, and the largest."""
        suggested = [(name, *each) for name in self._names for each in self._suggested(name)]
        sizes = {(couple, name): size for name, couple, size, _ in suggested}
        confirmed = {(couple, name) for name, couple, _, is_confirmed in suggested if is_confirmed}
        found: dict[tuple[Couple, bool], list[str]] = defaultdict(list)
        for (couple, name), size in sorted(sizes.items(), key=lambda item: (item[1] < 0, -abs(item[1]))):
            own = (other for other in self._names if not is_whole_run(self._writer.details(other)))
            # The whole run's time counts only where the reproducer's own times show nothing.
            silenced = is_whole_run(self._writer.details(name)) and any(
                size * sizes.get((couple, other), 0) > 0 or (couple, other) in confirmed for other in own
            )
            if size and not silenced:
                found[couple, size < 0].append(name)
        return found

    def confirm(self) -> None:
        """Give every suggested step a verdict, from processes that did not suggest it."""
        while candidates := self._candidates():
            (couple, faster), names = next(iter(candidates.items()))
            if not self._trials.keys() >= set(couple):
                self._try(couple)
                continue
            # With a width of one, a cluster gives the whole test to one worker.
            settings = self._timed(replace(self._settings, width=1), couple, names)
            before, after = (self._points[key] for key in couple)
            results = self._sampler.serve(confirm_steps(before, after, names, settings, faster))
            for name, result in results.items():
                confirmed = result.verdict == ("faster" if faster else "slower")
                verdict = Verdict(round(100 * settings.min_change_of(name), 6), confirmed)
                if change := result.change:
                    low, high = (end and float(f"{end:.5g}") for end in change.interval)
                    verdict = replace(verdict, ratio=float(f"{change.ratio:.5g}"), interval=(low or 0.0, high))
                self._pairs.rows.append(Pair(*self._writer.recorded_name(name), *couple, verdict))
            self.measured.update(couple)
            self._pairs.save()
