"""How fast each of several workers is, from its runs of one reference point.

Correcting for speed only sharpens a test. Coins choose what a worker runs, so a wrong speed cannot favour either side.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from bisect_perf.model import Sample

_REFERENCE_RUNS = 3  # Noise only slows a run, so the fastest of a few is close to the worker's true speed.


class WorkerSpeeds:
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
