"""Comparing two points in many benchmarks, which share one budget for false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bisect_perf.model import Point
from bisect_perf.search.compare import Comparing, Comparison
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


def gate(base: Point, head: Point, benchmarks: Sequence[str], settings: Settings) -> Search[GateResult]:
    witnesses = [name for name in settings.witnesses if name not in benchmarks]
    evidence = Evidence(settings, (base, head), witnesses)
    pair, proof = (head, base) if settings.fixes else (base, head), proof_needed(len(benchmarks) + len(witnesses))
    comparing = Comparing(evidence, pair, benchmarks, f"comparing {base} with {head}", proof=proof, role="confirm")
    out_of_time = interrupted = False
    try:
        yield from comparing.run()
    except OutOfTime:  # Whatever is decided by then stands.
        out_of_time = True
    except KeyboardInterrupt:
        interrupted = True
    ends = tuple(end.inverted() if settings.fixes else end for end in comparing.results().values())
    return GateResult(ends, out_of_time, evidence.skipped, interrupted)
