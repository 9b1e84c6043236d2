"""Taking what a history lacks: a trial of each revision, rounds of neighbours timed together, and a test of each step.

Everything is saved as it comes, so an interrupted sweep goes on where it stopped.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from statistics import fmean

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
from bisect_perf.tracking.pairs import Pair, PairFile, Verdict, pair_files
from bisect_perf.tracking.results import ResultsWriter
from bisect_perf.tracking.rounds import Couple, Group, Taken, groups
from bisect_perf.workloads.catalogue import is_whole_run
from bisect_perf.workloads.protocol import Workload

_NEARLY = 0.8  # A few rounds may understate a step, so one of this share of the smallest is tested too.
_SMALLEST_VALUE = 1e-12  # A reproducer may report zero, which has no ratio.


def _ratio(before: Measured, after: Measured) -> float:
    """Two paired samples have the same third process beside them, which cancels."""
    paired = before.reference and after.reference
    old, new = (max(s.value / s.reference if paired else s.value, _SMALLEST_VALUE) for s in (before, after))
    return float(f"{old / new if after.higher_is_better else new / old:.5g}")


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
        self._elsewhere: dict[str, dict[Couple, int]] = defaultdict(dict)
        for pair in (pair for each in others if each.device == pairs.device for pair in each.pairs.values()):
            if (name := writer.measured_name(pair.benchmark, pair.version)) and pair.estimate():
                self._elsewhere[name][pair.before, pair.after] = len(pair.ratios)

    def _skips_key(self, key: str) -> str:
        """asv's format cannot tell a skipped benchmark from one that was never tried, so the cache remembers."""
        return digest(self._sampler.executor.machine, self._workload.identity, self._table.point(key))

    def _pair(self, name: str, couple: Couple) -> Pair:
        return self._pairs.pair(*self._writer.recorded_name(name), *couple)

    def _couples(self, name: str) -> list[Couple]:
        """The neighbours among the revisions asked for, and those that join them to what is recorded already."""
        recorded = {key for couple in self._elsewhere[name] for key in couple}
        recorded |= {key for key, counts in self._counts.items() if counts.get(name)}
        known = (key for key in self._table.versions if key in self._keys or key in recorded)
        line = [key for key in known if name not in self._unfit[key]]
        return [couple for couple in pairwise(line) if not self._keys.isdisjoint(couple)]

    def _times_out(self, name: str, keys: Iterable[str]) -> list[bool]:
        return [(key, name) in self._timing_out for key in keys]

    def _taken(self, name: str) -> Taken:
        ratios, settled = {}, set[str]()
        for couple in self._couples(name):
            pair = self._pair(name, couple)
            if any(self._times_out(name, couple)) or (pair.verdict and not pair.ratios):
                settled.update(couple)  # A timeout needs no rounds to show that it is worth a test.
            else:
                elsewhere = 0 if self._keys.issuperset(couple) else self._elsewhere[name].get(couple, 0)
                ratios[couple] = len(pair.ratios) + elsewhere
        fit = (key for key in self._table.versions if key in self._keys - settled and name not in self._unfit[key])
        samples = {key: self._counts[key].get(name, 0) for key in fit if (key, name) not in self._timing_out}
        return Taken(ratios, samples)

    def _groups(self, rounds: int, most: int) -> Iterable[Group]:
        return groups({name: self._taken(name) for name in self._names}, rounds, most)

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
            # A revision that joins two groups runs twice a round, and the first samples are enough.
            self._writer.add(key, [s for name, s in values[key].items() if self._counts[key].get(name, 0) < rounds])
            self._counts[key] = self._writer.counts(key)
            self.measured.add(key)
        for before, after in pairwise(group.keys):
            for name in values[before].keys() & values[after].keys():
                pair, old, new = self._pair(name, (before, after)), values[before][name], values[after][name]
                pair.ratios.append(_ratio(old, new))
                pair.timing = pair.timing if old.reference and new.reference else "in turn"
        self._pairs.save()

    def measure(self, rounds: int) -> None:
        """Take samples until each couple has `rounds` ratios, and each revision as many values."""
        shuffler, width = random.Random(self._settings.seed), self._sampler.executor.width
        while True:
            needed = {key for group in self._groups(rounds, 2) for key in group.keys} - self._trials.keys()
            if needed:
                # A revision that has failed before may be all that seems to be lacking, so such ones go first.
                self._try([key for key in needed if not self._counts[key]] or needed)
                continue
            trials = [trial for each in self._trials.values() for trial in each.values()]
            most = max(2, most_alive(trials, self._sampler.limits.memory)) if self._settings.may_pair else 2
            if not (batch := list(islice(self._groups(rounds, most), width))):
                return
            blocks = tuple(self._block(group, shuffler) for group in batch)
            samples = self._sampler.measure(Measure(blocks, f"round {batch[0].round} of {rounds}"))
            names = dict.fromkeys(sample.block for sample in samples)
            for group, block in zip(batch, names, strict=True):
                self._record(group, [sample for sample in samples if sample.block == block], rounds)

    def _suggested(self, name: str, couple: Couple) -> float:
        """The log of the step that the rounds suggest, or 0 if there is none, or it has had its test."""
        pair, (old, new) = self._pair(name, couple), self._times_out(name, couple)
        least = self._settings.min_change_of(name)
        if pair.verdict and (pair.confirmed or pair.verdict.min_change <= 100 * least + 1e-9):
            return 0.0
        if old != new:
            return math.inf if new else -math.inf
        size = fmean(map(math.log, pair.ratios)) if pair.ratios else 0.0
        return size if abs(size) >= _NEARLY * math.log1p(least) else 0.0

    def _candidates(self) -> dict[tuple[Couple, bool], list[str]]:
        """By couple, and by whether it got faster, the benchmarks to test. The largest come first throughout."""
        sizes = {(c, name): self._suggested(name, c) for name in self._names for c in self._couples(name)}
        found: dict[tuple[Couple, bool], list[str]] = defaultdict(list)
        for (couple, name), size in sorted(sizes.items(), key=lambda item: -abs(item[1])):
            own = (other for other in self._names if not is_whole_run(self._writer.details(other)))
            # The whole run's time counts only where the reproducer's own times show nothing.
            silenced = is_whole_run(self._writer.details(name)) and any(
                size * sizes.get((couple, other), 0) > 0 or self._pair(other, couple).confirmed for other in own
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
                self._pair(name, couple).verdict = verdict
            self.measured.update(couple)
            self._pairs.save()
