"""Putting samples on one scale, whatever the machine was doing and whichever worker took them.

A paired process yields its cost over that of a reference process that was timed together with it, so whatever slowed
the machine at that moment cancels. That ratio, times one fixed level for the reference, is a cost like any other. The
reference is always the faster end, and its level is fixed before any bet, so the error bound is that of other samples.

Correcting for a worker's speed only sharpens a test. Coins choose what it runs, so a wrong speed favours neither side.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from bisect_perf.model.samples import PAIRED, Measured, Method, Sample, Valued, measured

_REFERENCE_RUNS = 3  # Noise only slows a run, so the fastest of a few is close to the worker's true speed.


class Pairing:
    def __init__(self, methods: Mapping[str, Method]) -> None:
        self._methods = dict(methods)
        self._levels: dict[str, float] = {}

    def methods(self, benchmarks: Sequence[str]) -> tuple[tuple[str, Method], ...]:
        return tuple((name, self._methods[name]) for name in benchmarks if name in self._methods)

    def paired(self, benchmarks: Sequence[str]) -> list[str]:
        return [name for name, method in self.methods(benchmarks) if method in PAIRED]

    def review(self, samples: Sequence[Sample]) -> set[str]:
        """The benchmarks that could not be timed as planned. From now on they are timed in turn."""
        broken = {s.benchmark for s in measured(samples) if s.method != self._methods.get(s.benchmark, s.method)}
        self._methods = {name: method for name, method in self._methods.items() if name not in broken}
        return broken

    def fix_level(self, sample: Measured, at_reference: Sequence[Sample]) -> bool:
        """A benchmark's first paired sample fixes its level. Returns whether this was that one."""
        if is_first := sample.benchmark not in self._levels:
            self._levels[sample.benchmark] = min([sample.reference, *(each.value for each in measured(at_reference))])
        return is_first

    def value(self, sample: Valued) -> float:
        """Once a benchmark is timed in turn, its paired samples count by their own values too, like the later ones."""
        if isinstance(sample, Measured) and sample.reference and sample.benchmark in self._methods:
            return sample.value / (sample.reference / self._levels[sample.benchmark])
        return sample.value


class WorkerSpeeds:
    """How fast each of several workers is, from its runs of the faster end."""

    def __init__(self) -> None:
        self._runs: Counter[tuple[str, str]] = Counter()
        self._floors: dict[tuple[str, str], float] = {}
        self._origins: dict[str, float] = {}
        self._known: set[str] = set()

    def add(self, reference: Sample, log: float | None) -> None:
        """`log` is None for a run that gave no value."""
        key = (reference.worker, reference.benchmark)
        self._runs[key] += 1
        if log is not None:
            self._origins.setdefault(reference.benchmark, log)
            self._floors[key] = min(self._floors.get(key, log), log)

    def review(self, latest: Sequence[Sample]) -> None:
        """A benchmark's speeds are known while each worker in its latest samples has run the reference enough."""
        new = {s.benchmark for s in latest if s.worker and self._runs[s.worker, s.benchmark] < _REFERENCE_RUNS}
        self._known = (self._known | {s.benchmark for s in latest if s.worker}) - new

    def known(self, benchmarks: Iterable[str]) -> bool:
        return self._known.issuperset(benchmarks)

    def of(self, sample: Sample) -> float:
        """The log of how much slower a sample's worker is than the first one, or zero if that is not known."""
        floor = self._floors.get((sample.worker, sample.benchmark))
        return 0.0 if floor is None else floor - self._origins[sample.benchmark]
