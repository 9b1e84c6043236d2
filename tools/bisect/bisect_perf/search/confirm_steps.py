"""Testing, on fresh processes, the steps that a sweep's rounds suggest between two neighbours."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bisect_perf.model import Point
from bisect_perf.search.compare import Comparing, Comparison
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Search, Settings
from bisect_perf.search.veto import Veto, in_turn_if_contradicted
from bisect_perf.stats.thresholds import DIFFERENT

_FAIR_CHANCE = 12  # After this many processes, a benchmark that no longer looks like a step is let go.
_MOST_PROCESSES = 60  # A history has many steps, so one that stays in doubt gets a quarter of a search's processes.


def confirm_steps(
    before: Point, after: Point, benchmarks: Sequence[str], settings: Settings, faster: bool
) -> Search[dict[str, Comparison]]:
    """The first benchmark leads. If it is not confirmed, the next one that still looks like a step leads a new test."""
    results, retimed = yield from in_turn_if_contradicted(
        partial(_confirm_steps, before, after, benchmarks, faster), settings
    )
    return {name: replace(result, retimed=name in retimed) for name, result in results.items()}


def _confirm_steps(
    before: Point, after: Point, benchmarks: Sequence[str], faster: bool, settings: Settings
) -> Search[dict[str, Comparison]]:
    evidence = Evidence(replace(settings, fixes=faster), (before, after))
    evidence.shortcuts = True
    pair, purpose = (after, before) if faster else (before, after), f"testing the step from {before} to {after}"
    if not (yield from evidence.inspect(pair, benchmarks)):
        error = "; ".join(f"{point}: {why}" for point, why in evidence.skipped.items())
        return {name: Comparison(name, "unclear", None, "failures", error) for name in benchmarks}
    results: dict[str, Comparison] = {}
    names = list(benchmarks)
    while names:
        lead, enough = names[0], evidence.processes + _FAIR_CHANCE
        comparing = Comparing(evidence, pair, names, purpose, proof=DIFFERENT, lead=lead, most=_MOST_PROCESSES)

        def has_faded(comparing: Comparing = comparing, lead: str = lead, enough: int = enough) -> bool:
            test = comparing.undecided.get(lead)
            return test is not None and evidence.processes >= enough and not test.looks_slower

        yield from comparing.run(until=has_faded)
        latest = comparing.results()
        if latest[lead].verdict == "slower":
            results |= yield from Veto(evidence).check_slower(pair, latest)
            break
        # The others need less proof only beside a confirmed lead.
        results |= {name: replace(result, verdict="unclear") for name, result in latest.items()}
        changes = {name: latest[name].change for name in names[1:]}
        names = [name for name, change in changes.items() if change and change.ratio >= 1 + settings.min_change]
    return {name: result.inverted() if faster else result for name, result in results.items()}
