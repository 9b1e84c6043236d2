"""The steps in a recorded history that stand clear of noise. They are leads: only a search confirms one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from bisect_perf.tracking.records import Record

NOISE = {"seconds": 2.5, "ratio": 5.0, "bytes": 1.25}
"""By unit, the factor that a busy host does not reach. A value of another unit has no steps."""


@dataclass(frozen=True)
class Step:
    """Two neighbouring records of one series."""

    before: Record
    after: Record

    @property
    def ratio(self) -> float:
        return self.after.value / self.before.value

    @property
    def slower(self) -> bool:
        return self.ratio > 1

    @property
    def factor(self) -> float:
        return max(self.ratio, 1 / self.ratio)

    @property
    def clear(self) -> bool:
        """Noise only adds, so the lowest sample must have moved as well as the median."""
        low, high = sorted((self.before, self.after), key=lambda record: record.value)
        if low.unit not in NOISE or low.value <= 0:
            return False
        noise = NOISE[low.unit]
        return high.value > noise * low.value and (high.minimum or high.value) > noise * (low.minimum or low.value)


def by_series(records: Iterable[Record]) -> dict[tuple[str, str], list[Record]]:
    """By machine and full name."""
    series = defaultdict(list)
    for record in records:
        series[record.machine, record.name].append(record)
    return dict(series)


def clear_steps(series: Iterable[Record]) -> list[Step]:
    return [step for pair in pairwise(series) if (step := Step(*pair)).clear]
