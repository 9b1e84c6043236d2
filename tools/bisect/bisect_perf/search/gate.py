"""Comparing two points and nothing between them: for the gate, and for two neighbours in a sweep."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bisect_perf.errors import OutOfTime
from bisect_perf.model import Line, Pair, Point
from bisect_perf.search.compare import Comparing, Comparison
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Answer, Step, fast_first
from bisect_perf.search.requests import Search, Settings, Starting
from bisect_perf.search.veto import Veto, retiming_if_contradicted
from bisect_perf.stats.thresholds import DIFFERENT, proof_needed

_FAIR_CHANCE = 12  # After this many processes, a benchmark that no longer looks like a step is let go.
_MOST_PROCESSES = 60  # A history has many steps, so one that stays in doubt gets a quarter of a search's processes.


def gate(line: Line, benchmarks: Sequence[str], settings: Settings) -> Search[Answer]:
    """The benchmarks share one budget for false alarms. Whatever changed is one step, from end to end."""
    return retiming_if_contradicted(partial(_gate, (line.points[0], line.points[-1]), benchmarks), settings)


def _gate(points: Pair, benchmarks: Sequence[str], settings: Settings) -> Search[Answer]:
    yield Starting("compare")
    whole_run = [name for name in settings.whole_run if name not in benchmarks]
    evidence, pair = Evidence(settings, points, whole_run), fast_first(points, -1 if settings.fixes else 1)
    proof, purpose = proof_needed(len(benchmarks) + len(whole_run)), "comparing {} with {}".format(*points)
    comparing = Comparing(evidence, pair, benchmarks, purpose, proof=proof, role="confirm")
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
    results = (comparing.results() | unsure | checked).values()
    ends = tuple(end.inverted() if settings.fixes else end for end in results)
    changes = tuple(end.change for end in ends if end.verdict == settings.sought and end.change)
    steps = (Step(points, (), changes),) if changes else ()
    answer = Answer(ends, steps, skipped=evidence.skipped, retimed=settings.retimed)
    return replace(answer, out_of_time=out_of_time, interrupted=interrupted)


def confirm_steps(
    before: Point, after: Point, benchmarks: Sequence[str], settings: Settings, faster: bool
) -> Search[dict[str, Comparison]]:
    """Test the steps that a sweep suggests. If the first is not confirmed, the next that still shows gets a test."""
    return retiming_if_contradicted(partial(_confirm_steps, before, after, benchmarks, faster), settings)


def _confirm_steps(
    before: Point, after: Point, benchmarks: Sequence[str], faster: bool, settings: Settings
) -> Search[dict[str, Comparison]]:
    evidence = Evidence(replace(settings, fixes=faster), (before, after))
    pair, purpose = (after, before) if faster else (before, after), f"comparing {before} and {after}"
    if not (yield from evidence.inspect(pair, benchmarks)):
        error = "; ".join(f"{point}: {failure.reason}" for point, failure in evidence.skipped.items())
        return {name: Comparison(name, "unclear", None, "failures", error) for name in benchmarks}
    results: dict[str, Comparison] = {}
    names = list(benchmarks)
    while names:
        main, enough = names[0], evidence.processes + _FAIR_CHANCE
        comparing = Comparing(evidence, pair, names, purpose, proof=DIFFERENT, main=main, most=_MOST_PROCESSES)

        def has_faded(comparing: Comparing = comparing, main: str = main, enough: int = enough) -> bool:
            test = comparing.undecided.get(main)
            return test is not None and evidence.processes >= enough and not test.looks_slower

        yield from comparing.run(until=has_faded)
        latest = comparing.results()
        if latest[main].verdict == "slower":
            results |= yield from Veto(evidence).check_slower(pair, latest)
            break
        # The others need less proof only beside one that is confirmed.
        results |= {name: replace(result, verdict="unclear") for name, result in latest.items()}
        changes = {name: latest[name].change for name in names[1:]}
        names = [name for name, each in changes.items() if each and each.ratio >= 1 + settings.min_change_of(name)]
    return {name: result.inverted() if faster else result for name, result in results.items()}
