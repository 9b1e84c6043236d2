"""Comparing two points in many benchmarks, which share one budget for false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bisect_perf.model import Point, Role, Sample
from bisect_perf.search.compare import Comparison, compare
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import OutOfTime, Search, Settings
from bisect_perf.stats.thresholds import proof_needed


@dataclass(frozen=True)
class GateResult:
    ends: tuple[Comparison, ...] = ()
    out_of_time: bool = False
    skipped: dict[Point, str] = field(default_factory=dict)
    """Why a side stopped being measured in some benchmark."""
    interrupted: bool = False


class _EvidenceUntilStopped(Evidence):
    """After an interrupt, or once the budget is spent, it gives no more samples, so that what is decided stands."""

    out_of_time = interrupted = False

    def measure(
        self, points: Sequence[Point], benchmarks: Sequence[str], purpose: str, role: Role = "search"
    ) -> Search[list[Sample]]:
        try:
            if not (self.out_of_time or self.interrupted):
                return (yield from super().measure(points, benchmarks, purpose, "confirm"))
        except OutOfTime:
            self.out_of_time = True
        except KeyboardInterrupt:
            self.interrupted = True
        return []


def gate(base: Point, head: Point, benchmarks: Sequence[str], settings: Settings) -> Search[GateResult]:
    witnesses = [name for name in settings.witnesses if name not in benchmarks]
    evidence = _EvidenceUntilStopped(settings, (base, head), witnesses)
    pair, proof = (head, base) if settings.fixes else (base, head), proof_needed(len(benchmarks) + len(witnesses))
    results = yield from compare(evidence, pair, benchmarks, f"comparing {base} with {head}", proof=proof)
    ends = tuple(end.inverted() if settings.fixes else end for end in results.values())
    return GateResult(ends, evidence.out_of_time, evidence.skipped, evidence.interrupted)
