"""The search for every step between two ends: compare them, then find, confirm, exclude and repeat."""

from dataclasses import replace
from functools import partial

from bisect_perf.model import Change, Line, stretch
from bisect_perf.search.agenda import Agenda
from bisect_perf.search.compare import MOST_PROCESSES, Comparing
from bisect_perf.search.ends import Ends
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.falls import weigh_falls
from bisect_perf.search.findings import Answer, Findings, Span, Step, Suspect, fast_first
from bisect_perf.search.locate import Narrowing, rises_twice
from bisect_perf.search.requests import News, NotWorthMore, OutOfTime, Search, Settings
from bisect_perf.search.veto import Veto, in_turn_if_contradicted
from bisect_perf.stats.thresholds import proof_to_confirm

__all__ = ["Answer", "Step", "find_steps"]

_MOST_FOR_SMALL_STEPS = 60  # Beside a step that is known, one on the edge of `min_change` is not worth a long wait.
_FEWEST_FOR_A_SUSPECT = 24  # About twice what a plain step takes to confirm.


def find_steps(line: Line, benchmarks: tuple[str, ...], settings: Settings) -> Search[Answer]:
    answer, retimed = yield from in_turn_if_contradicted(partial(_find_steps, line, benchmarks), settings)
    return replace(answer, ends=tuple(replace(end, retimed=end.benchmark in retimed) for end in answer.ends))


def _find_steps(line: Line, benchmarks: tuple[str, ...], settings: Settings) -> Search[Answer]:
    whole, sign = Span.of(line), -1 if settings.fixes else 1
    evidence = Evidence(settings, whole.pair, [name for name in settings.witnesses if name not in benchmarks])
    findings, narrowing, veto = Findings(evidence, whole, sign), Narrowing(evidence), Veto(evidence)
    ends = Ends(evidence, findings, benchmarks)
    try:
        yield from ends.open()
        yield from _seek(evidence, findings, ends, narrowing, veto)
        evidence.worth_more = None
        results = {n: end if findings.has_culprit(n) else veto.doubted(end) for n, end in ends.results().items()}
        # Ends that differ only in company hold no step to contradict, so they are checked themselves.
        unexplained = {name: end for name, end in results.items() if not findings.has_culprit(name)}
        results |= yield from veto.check_slower(fast_first(whole.pair, sign), unexplained)
        findings.set_ends((yield from veto.check_all_clear(fast_first(whole.pair, sign), results)))
        yield from findings.check_remainders()
    except (OutOfTime, KeyboardInterrupt) as stop:
        findings.set_ends(ends.results(searching=False))
        left, interrupted = narrowing.favoured_range(sign), isinstance(stop, KeyboardInterrupt)
        narrowed = Step(left.points, left.enclosing) if left else None
        return replace(findings.answer(), narrowed=narrowed, out_of_time=not interrupted, interrupted=interrupted)
    answer = findings.answer()
    standing = {step.pair for step in (*answer.steps, *answer.minor)}
    for step in (step for step in findings.in_order() if findings.is_rise(step) and step.pair not in standing):
        yield News("undone", step.points, step.changes[0].benchmark)
    return answer


def _seek(evidence: Evidence, findings: Findings, ends: Ends, narrowing: Narrowing, veto: Veto) -> Search[None]:
    agenda, failures = Agenda(evidence, findings), 0
    while True:
        keep = {point for pair in findings.steps for point in pair}
        try:
            if not (suspect := (yield from _find(agenda, narrowing))):
                searched = {*findings.changed}
                yield from ends.prove()
                if searched.issuperset(findings.changed):
                    return
            elif not (yield from evidence.inspect(fast_first(suspect.span.pair, suspect.sign), [suspect.benchmark])):
                narrowing.start_over(keep)
            elif changes := (yield from _confirm(evidence, findings, veto, suspect, proof_to_confirm(failures))):
                step, rest = findings.add(suspect, changes), narrowing.accept()
                ends.follow(changes)
                yield from agenda.exclude(step, suspect.span, rest)
                if (yield from rises_twice(evidence, suspect)):
                    findings.steps[step.pair] = replace(step, gradual=True)
                yield from weigh_falls(evidence, findings)
            elif suspect.benchmark in veto.only_printed:
                agenda.give_up()
                narrowing.abandon()
            else:
                # Whatever misled the search may lie in its shortcuts, or in ends that only looked different.
                failures, evidence.shortcuts = failures + 1, False
                narrowing.reject(keep)
                if not findings.has_culprit(suspect.benchmark):
                    yield from ends.prove()
                if suspect.benchmark not in findings.changed:
                    narrowing.abandon()
        except NotWorthMore:
            agenda.give_up()
            narrowing.abandon()


def _find(agenda: Agenda, narrowing: Narrowing) -> Search[Suspect | None]:
    """The next suspect in the span that is being narrowed, or else in the next span that shows a step."""
    while not (suspect := (yield from narrowing.next_suspect())) and (start := (yield from agenda.next_span())):
        yield from narrowing.enter(*start)
    return suspect


def _confirm(
    evidence: Evidence, findings: Findings, veto: Veto, suspect: Suspect, proof: float
) -> Search[list[Change]]:
    """The suspect's changes, in history order, on samples that had no part in choosing it. Empty if it fails."""
    pair, lead, sign = suspect.span.pair, suspect.benchmark, suspect.sign
    known = findings.steps[pair].benchmarks if pair in findings.steps else set()
    changed = dict.fromkeys([*findings.changed, *(findings.maybe_changed if sign == findings.sign else ())])
    names = [name for name in changed if name == lead or name not in {*known, *evidence.witnesses}]
    small = sign * (evidence.rise(*pair, lead) or 0) < 2 * evidence.settings.smallest
    most = _MOST_FOR_SMALL_STEPS if findings.steps and small else MOST_PROCESSES
    purpose = f"confirming {stretch(*pair)}"
    is_news = sign == findings.sign and pair not in findings.steps
    if is_news:
        yield News("suspect", suspect.span.points, lead)
    # A suspect gets a hearing even where little more is worth it, and that ends with a verdict and not an exception.
    worth_more, evidence.worth_more, until = evidence.worth_more, None, evidence.processes + _FEWEST_FOR_A_SUSPECT
    comparing = Comparing(evidence, fast_first(pair, sign), names, purpose, proof=proof, lead=lead, most=most)
    yield from comparing.run(lambda: evidence.processes >= until and worth_more is not None and not worth_more())
    results = comparing.results()
    slower = [result.change for result in results.values() if result.verdict == "slower" and result.change]
    slower = yield from veto.check_steps(fast_first(pair, sign), slower if results[lead].verdict == "slower" else [])
    evidence.worth_more, stands = worth_more, any(change.benchmark == lead for change in slower)
    changes = [change if sign > 0 else change.inverted() for change in slower if stands]
    if is_news:
        largest = max(changes, key=lambda change: change.ratio**sign, default=None)
        name, ratio = (largest.benchmark, largest.ratio) if largest else (lead, None)
        yield News("confirmed" if changes else "cleared", suspect.span.points, name, ratio)
    return changes
