"""The search for every step between two ends: compare them, then locate, confirm, look for more, and check.

Releases come first, and if their tags show the step too, the commits follow. After three suspects have failed, the
whole range is tried, and then the coarser change that holds it. Confirmed steps are excluded, and the search repeats
until their ratios multiply to that of the ends.
"""

from collections.abc import Sequence
from dataclasses import replace

from bisect_perf.errors import OutOfTime
from bisect_perf.model import Change, Line, stretch
from bisect_perf.search.compare import Comparing, Comparison
from bisect_perf.search.ends import Ends
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.findings import Answer, Findings, Span, Step, Suspect, fast_first
from bisect_perf.search.guilt import Guilt
from bisect_perf.search.locate import Narrowing, is_small, rises_twice
from bisect_perf.search.remainder import Remainder
from bisect_perf.search.requests import Event, Search, Settings, Starting, only_while
from bisect_perf.search.reversals import weigh_reversals
from bisect_perf.search.veto import Veto, retiming_if_contradicted
from bisect_perf.stats.thresholds import proof_to_confirm


def find_steps(line: Line, benchmarks: Sequence[str], settings: Settings) -> Search[Answer]:
    return retiming_if_contradicted(lambda settings: _StepSearch(line, benchmarks, settings).run(), settings)


class _StepSearch:
    def __init__(self, line: Line, benchmarks: Sequence[str], settings: Settings) -> None:
        whole, self._sign = Span.of(line), -1 if settings.fixes else 1
        whole_run = [name for name in settings.whole_run if name not in benchmarks]
        self._evidence = evidence = Evidence(settings, whole.pair, whole_run)
        self._findings = findings = Findings(evidence, whole, self._sign)
        self._benchmarks = benchmarks
        self._ends, self._remainder = Ends(evidence, findings, benchmarks), Remainder(evidence, findings)
        self._narrowing, self._veto = Narrowing(evidence), Veto(evidence)

    def run(self) -> Search[Answer]:
        findings = self._findings
        try:
            yield Starting("compare")
            yield from self._ends.open()
            while suspect := (yield from self._locate()):
                yield from self._try(suspect)
            yield from self._check()
        except (OutOfTime, KeyboardInterrupt) as stop:
            if confirmed := self._narrowing.confirmed:
                findings.add(confirmed, confirmed.changes)
            findings.set_ends(self._ends.results(searching=False))
            left, interrupted = self._narrowing.favoured_range(self._sign), isinstance(stop, KeyboardInterrupt)
            narrowed = Step(left.points, left.enclosing) if left and left.pair not in findings.steps else None
            return replace(findings.answer(), narrowed=narrowed, out_of_time=not interrupted, interrupted=interrupted)
        answer = findings.answer()
        standing = {step.pair for step in (*answer.steps, *answer.minor)}
        for step in (step for step in findings.in_order() if findings.is_rise(step) and step.pair not in standing):
            yield Event("undone", step.points, step.changes[0].benchmark)
        return answer

    def _locate(self) -> Search[Suspect | None]:
        """The next suspect in the span that is being narrowed, or else in the next span that shows a step."""
        while not (suspect := (yield from self._next_suspect())):
            if self._findings.steps:
                yield Starting("look for more", self._findings.answer())
            if start := (yield from self._remainder.next_span()):
                yield from self._narrowing.enter(*start)
                continue
            # Finishing the comparison of the ends may show a change in a benchmark that has not been searched.
            searched = {*self._findings.changed}
            yield from self._ends.prove()
            if searched.issuperset(self._findings.changed):
                return None
        return suspect

    def _next_suspect(self) -> Search[Suspect | None]:
        remainder, narrowing = self._remainder, self._narrowing
        if not narrowing.is_under_way:
            return None
        # The commit within a confirmed release is worth finding, however little of the slowdown it is.
        if (confirmed := narrowing.confirmed) or not remainder.has_culprit:
            yield Starting("locate", self._findings.answer_with(confirmed) if confirmed else None)
            return (yield from narrowing.next_suspect())
        yield Starting("look for more")
        suspect = yield from only_while(remainder.is_worth_more, narrowing.next_suspect())
        if not suspect and not (yield from remainder.is_worth_more()):
            remainder.give_up()
            narrowing.abandon()
        return suspect

    def _hold(self, suspect: Suspect, changes: Sequence[Change]) -> Search[None]:
        """Keep a confirmed step between two releases, to be the answer until a commit within it is confirmed."""
        span = suspect.span
        self._narrowing.hold(changes)
        self._ends.follow(changes)
        if span.points[-1] != self._findings.whole.points[-1]:
            yield from Guilt(self._evidence, self._findings).try_undoing(Step(span.points, (), tuple(changes)))

    def _try(self, suspect: Suspect) -> Search[None]:
        """Make a step of the suspect, or prepare the search for another."""
        evidence, findings, narrowing, name = self._evidence, self._findings, self._narrowing, suspect.benchmark
        yield Starting("confirm")
        if not (yield from evidence.inspect(fast_first(suspect.span.pair, suspect.sign), [name])):
            narrowing.start_over(keep={point for pair in findings.steps for point in pair})
        elif changes := suspect.changes or (yield from self._confirm(suspect)):
            if narrowing.may_go_deeper:
                return (yield from self._hold(suspect, changes))
            step, rest = findings.add(suspect, changes), narrowing.accept()
            self._ends.follow(changes)
            yield from self._remainder.exclude(step, suspect.span, rest)
            if (yield from rises_twice(evidence, suspect)):
                findings.steps[step.pair] = replace(step, gradual=True)
            yield from weigh_reversals(evidence, findings)
        elif name in self._veto.only_printed:
            findings.given_up.add(name)
            narrowing.abandon()
        else:
            evidence.cleared += 1
            narrowing.reject()
            if not findings.has_culprit(name):  # The ends may only have looked different.
                yield from self._ends.prove()
            if name not in findings.changed:
                narrowing.abandon()

    def _compare(self, suspect: Suspect) -> Search[dict[str, Comparison]]:
        """The suspect's two sides, by samples that had no part in choosing it."""
        evidence, findings = self._evidence, self._findings
        pair, main, sign = suspect.span.pair, suspect.benchmark, suspect.sign
        proof = proof_to_confirm(evidence.cleared)
        # Once a suspect has failed, whatever misled the search may lie in the samples of the ends too.
        if (pair, sign) == (findings.whole.pair, findings.sign) and main in self._benchmarks and not evidence.cleared:
            return (yield from self._ends.confirm(main, proof))
        known = findings.steps[pair].benchmarks if pair in findings.steps else set()
        changed = dict.fromkeys([*findings.changed, *(findings.maybe_changed if sign == findings.sign else ())])
        names = [name for name in changed if name == main or name not in {*known, *evidence.whole_run}]
        purpose = f"confirming {stretch(*pair)}"
        comparing = Comparing(evidence, fast_first(pair, sign), names, purpose, proof=proof, main=main)
        if findings.steps and is_small(evidence, pair, main, sign):
            yield Starting("look for more")
            yield from only_while(self._remainder.is_worth_more, comparing.run())
        else:
            yield from comparing.run()
        return comparing.results()

    def _confirm(self, suspect: Suspect) -> Search[list[Change]]:
        """The suspect's changes, in history order. Empty if it fails."""
        pair, main, sign = suspect.span.pair, suspect.benchmark, suspect.sign
        if is_new := sign == self._findings.sign and pair not in self._findings.steps:
            yield Event("suspect", suspect.span.points, main)
        results = yield from self._compare(suspect)
        slower = {name: each.change for name, each in results.items() if each.verdict == "slower" and each.change}
        proven = [*slower.values()] if main in slower else []
        standing = yield from self._veto.check_steps(fast_first(pair, sign), proven)
        stands = any(change.benchmark == main for change in standing)
        changes = [change if sign > 0 else change.inverted() for change in standing if stands]
        if is_new:
            largest = max(changes, key=lambda change: change.ratio**sign, default=None)
            name, ratio = (largest.benchmark, largest.ratio) if largest else (main, None)
            yield Event("confirmed" if changes else "cleared", suspect.span.points, name, ratio)
        return changes

    def _check(self) -> Search[None]:
        """Have lone runs check what is said of the ends, and new rounds what the steps leave of them."""
        findings, veto, pair = self._findings, self._veto, fast_first(self._findings.whole.pair, self._sign)
        yield Starting("check")
        results = {n: end if findings.has_culprit(n) else veto.doubted(end) for n, end in self._ends.results().items()}
        # Ends that differ only when they run at the same time hold no step to contradict.
        unexplained = {name: end for name, end in results.items() if not findings.has_culprit(name)}
        results |= yield from veto.check_slower(pair, unexplained)
        findings.set_ends((yield from veto.check_all_clear(pair, results)))
        yield from findings.check_remainders()
