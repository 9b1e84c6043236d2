"""How fast each of several workers is, from its runs of one point: the yardstick.

A pace only sharpens a test. Coins choose what a worker runs, so a wrong pace cannot favour either side.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from bisect_perf.model import Sample

_YARDSTICKS = 3


class WorkerSpeeds:
    def __init__(self) -> None:
        self._runs: Counter[tuple[str, str]] = Counter()
        self._floors: dict[tuple[str, str], float] = {}
        self._origins: dict[str, float] = {}
        self._known: set[str] = set()

    def add(self, yardstick: Sample, log: float | None) -> None:
        """`log` is None for a run that gave no value."""
        key = (yardstick.worker, yardstick.benchmark)
        self._runs[key] += 1
        if log is not None:
            self._origins.setdefault(yardstick.benchmark, log)
            self._floors[key] = min(self._floors.get(key, log), log)

    def review(self, latest: Sequence[Sample]) -> None:
        """A worker that is new among the latest samples brings the yardstick back."""
        new = {s.benchmark for s in latest if s.worker and self._runs[s.worker, s.benchmark] < _YARDSTICKS}
        self._known = (self._known | {s.benchmark for s in latest if s.worker}) - new

    def known(self, benchmarks: Iterable[str]) -> bool:
        return self._known.issuperset(benchmarks)

    def of(self, sample: Sample) -> float:
        """The log of how much slower a sample's worker is than the first one, or zero if that is not known."""
        floor = self._floors.get((sample.worker, sample.benchmark))
        return 0.0 if floor is None else floor - self._origins[sample.benchmark]
