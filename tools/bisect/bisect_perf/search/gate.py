"""Comparing two points in many benchmarks, which share one budget for false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass

from bisect_perf.model import Point, Role, Sample
from bisect_perf.search.compare import DIFFERENT, Comparison, compare
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import OutOfTime, Search, Settings

FALSE_ALARMS = 0.01
"""The most that the chance can be of calling any unchanged benchmark slower, however many there are."""


def proof_needed(benchmarks: int) -> float:
    """An unchanged benchmark reaches the e-value `w` with a chance of at most 1/`w`, and these chances add."""
    return max(DIFFERENT, benchmarks / FALSE_ALARMS)


@dataclass(frozen=True)
class GateResult:
    ends: tuple[Comparison, ...] = ()
    out_of_time: bool = False


class _Thrifty(Evidence):
    """Once the budget is spent it gives no more samples, so that what is decided by then stands."""

    spent = False

    def measure(
        self, points: Sequence[Point], benchmarks: Sequence[str], purpose: str, role: Role = "search"
    ) -> Search[list[Sample]]:
        try:
            return [] if self.spent else (yield from super().measure(points, benchmarks, purpose, "confirm"))
        except OutOfTime:
            self.spent = True
            return []


def gate(base: Point, head: Point, benchmarks: Sequence[str], settings: Settings) -> Search[GateResult]:
    evidence, pair = _Thrifty(settings, (base, head)), (head, base) if settings.fixes else (base, head)
    results = yield from compare(
        evidence, pair, benchmarks, f"comparing {base} with {head}", proof=proof_needed(len(benchmarks))
    )
    return GateResult(tuple(end.inverted() if settings.fixes else end for end in results.values()), evidence.spent)
