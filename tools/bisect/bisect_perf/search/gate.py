"""Comparing two points in many benchmarks, which share one budget for false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from bisect_perf.model import Point
from bisect_perf.search.compare import Comparing, Comparison
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import OutOfTime, Search, Settings
from bisect_perf.search.veto import Veto, in_turn_if_contradicted
from bisect_perf.stats.thresholds import proof_needed


@dataclass(frozen=True)
class GateResult:
    ends: tuple[Comparison, ...] = ()
    out_of_time: bool = False
    skipped: dict[Point, str] = field(default_factory=dict)
    """Why a side stopped being measured in some benchmark."""
    interrupted: bool = False


def gate(base: Point, head: Point, benchmarks: Sequence[str], settings: Settings) -> Search[GateResult]:
    result, retimed = yield from in_turn_if_contradicted(partial(_gate, base, head, benchmarks), settings)
    return replace(result, ends=tuple(replace(end, retimed=end.benchmark in retimed) for end in result.ends))


def _gate(base: Point, head: Point, benchmarks: Sequence[str], settings: Settings) -> Search[GateResult]:
    witnesses = [name for name in settings.witnesses if name not in benchmarks]
    evidence = Evidence(settings, (base, head), witnesses)
    pair, proof = (head, base) if settings.fixes else (base, head), proof_needed(len(benchmarks) + len(witnesses))
    comparing = Comparing(evidence, pair, benchmarks, f"comparing {base} with {head}", proof=proof, role="confirm")
    veto, checked = Veto(evidence), dict[str, Comparison]()

    def unchecked() -> dict[str, Comparison]:
        return {name: result for name, result in comparing.proven().items() if name not in checked}

    out_of_time = interrupted = False
    try:
        # Each slowdown is checked as soon as it is proven, so that it stands if the others use up the time.
        yield from comparing.run(until=lambda: bool(unchecked()))
        while slower := unchecked():
            checked |= yield from veto.check_slower(pair, slower)
            yield from comparing.run(until=lambda: bool(unchecked()))
        rest = {name: result for name, result in comparing.results().items() if name not in checked}
        checked |= yield from veto.check_slower(pair, rest)
        checked = yield from veto.check_all_clear(pair, checked)
    except OutOfTime:  # Whatever is decided by then stands.
        out_of_time = True
    except KeyboardInterrupt:
        interrupted = True
    unsure = {name: replace(end, verdict="unclear") for name, end in unchecked().items() if name in settings.methods}
    ends = (end.inverted() if settings.fixes else end for end in (comparing.results() | unsure | checked).values())
    return GateResult(tuple(ends), out_of_time, evidence.skipped, interrupted)
