"""From what is known to the report."""

import re
import statistics
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import starmap

from packaging.version import InvalidVersion

from bisect_perf.errors import BisectPerfError
from bisect_perf.history.worktree import WORKTREE
from bisect_perf.lines.timeline import timeline
from bisect_perf.measure.executor import describe_machine
from bisect_perf.model import PYTHON, Change, Point, Revision, pin_lines
from bisect_perf.model.samples import Sample, has_value, measured, over_limit
from bisect_perf.options import Options, command_line
from bisect_perf.pipeline.question import Known, Question
from bisect_perf.pipeline.reproducer import bug_reproducers
from bisect_perf.pipeline.verdict import decide, notes_on_ends
from bisect_perf.reduce.reducer import Reduced
from bisect_perf.report import advice, notes
from bisect_perf.report.culprits import title
from bisect_perf.report.explanation import Explanation
from bisect_perf.report.model import (
    TIMINGS,
    Culprit,
    EndComparison,
    HistoryPosition,
    PinnedEnvironment,
    Report,
    SkippedRevision,
    Unresolved,
)
from bisect_perf.report.notes import Doubt, Note
from bisect_perf.report.progress import Progress
from bisect_perf.search.findings import Answer, Step
from bisect_perf.system import interrupts, stdin
from bisect_perf.system.text import printable

Namer = Callable[..., Culprit]


def environments(points: Iterable[Point]) -> tuple[PinnedEnvironment, ...]:
    """The distinct environments of some points, for a report."""
    first_at: dict[Point, Point] = {}
    for point in points:
        first_at.setdefault(point.at(None), point)
    return tuple(
        PinnedEnvironment(str(p), p.python, tuple(pin_lines(p.pins)), dict(p.variables)) for p in first_at.values()
    )


def _tried_at(revisions: Sequence[Revision], samples: Sequence[Sample]) -> tuple[Point, ...]:
    """Where the first and the last of some revisions ran most recently, if both did."""
    latest = {sample.point.revision: sample.point for sample in samples if has_value(sample)}
    points = tuple(latest[revision] for revision in (*revisions[:1], *revisions[-1:]) if revision in latest)
    return points if len(points) == 2 else ()


def rough_change(benchmark: str, ends: Sequence[Point], samples: Sequence[Sample]) -> Change | None:
    """The ratio of the medians. A trial run or two bound nothing, so its interval is open at both ends."""
    valued = [sample for sample in measured(samples) if sample.benchmark == benchmark and sample.value > 0]
    sides = [[sample.cost for sample in valued if sample.point == end] for end in ends]
    if len(sides) != 2 or not all(sides):
        return None
    before, after = map(statistics.median, sides)
    unit = "seconds" if valued[0].higher_is_better else valued[0].unit
    return Change(benchmark, after / before, (0.0, None), before, after, unit)


def _ends(question: Question, known: Known) -> tuple[EndComparison, ...]:
    """If the search was stopped, they get whatever numbers there are. The benchmarks may be unchosen yet."""
    answer, samples = known.answer, known.samples
    stop = "interrupt" if answer.interrupted else "budget" if answer.out_of_time else None
    causes = {end.benchmark: stop or end.doubt or "noise" for end in answer.ends if end.verdict == "unclear"}
    ends = tuple(
        EndComparison(end.benchmark, end.verdict, end.change and end.change.agreeing(), causes.get(end.benchmark))
        for end in answer.ends
    )
    if not stop:
        return ends
    rough = partial(rough_change, ends=known.locks.ends or _tried_at(question.revisions, samples), samples=samples)
    if ends:
        return tuple(replace(end, change=end.change or rough(end.benchmark)) for end in ends)
    changes = map(rough, known.selection.benchmarks or dict.fromkeys(sample.benchmark for sample in samples))
    return tuple(EndComparison(change.benchmark, "unclear", change, stop) for change in changes if change)


def timing(benchmarks: Collection[str], samples: Sequence[Sample], retimed: Collection[str] = ()) -> dict[str, str]:
    """For each benchmark that has samples, the closest way in which a good part of them was timed.

    The `retimed` rest on runs in turn alone, whatever came before those.
    """
    ways = Counter((s.benchmark, s.timing) for s in measured(samples) if s.role != "alone")
    ways.update((s.benchmark, "in turn") for s in samples if has_value(s) and over_limit(s))
    totals = {name: sum(ways[name, way] for way in TIMINGS) for name in benchmarks}
    found = {n: next(way for way in TIMINGS if ways[n, way] >= total / 3) for n, total in totals.items() if total}
    return found | {name: "in turn" for name in found if name in retimed}


def _narrowed(known: Known, ends: Sequence[EndComparison], options: Options, name: Namer) -> Culprit | None:
    """What is left of a search that was stopped. That is all of it, if it narrowed nothing and the ends look apart."""
    answer = known.answer
    if answer.narrowed:
        return name(answer.narrowed)
    ratios = (end.change.ratio ** (-1 if options.fixes else 1) for end in ends if end.change)
    differ = any(ratio >= 1 + options.min_change / 100 for ratio in ratios)
    is_untouched = (answer.out_of_time or answer.interrupted) and known.locks.points and not answer.steps
    return name(Step(known.locks.points, ()), fetching=False) if differ and is_untouched else None


def _culprit(step: Step, known: Known) -> Culprit:
    culprit, reduced = known.culprits[step], known.reductions.get(step, Reduced())
    # If the time ran out between the two, what was seen of the range that holds a step stands for it.
    ends = [(known.locks.ends[0], known.locks.ends[-1])] if len(known.answer.steps) == 1 else []
    ranges = (step.pair, *reversed(step.enclosing), *ends)
    explanations = [known.explanations.get(pair, Explanation()) for pair in ranges]
    explanation = next((each for each in explanations if each.get("summary")), explanations[0]).copy()
    files = explanation.pop("attached")["files"] if "attached" in explanation else {}
    facts = replace(culprit.facts, unreduced=reduced.obstacle, files=tuple(files.items()))
    changes = tuple(change.agreeing() for change in culprit.changes)
    return replace(culprit, changes=changes, explanation=explanation, reduction=reduced.reduction, facts=facts)


def _notes_on_steps(known: Known, bad: str, name: Namer) -> Iterator[Note]:
    answer = known.answer
    for step in (step for step in answer.steps if step in known.unmeasured):
        yield notes.ReleaseNotMeasured(
            known.unmeasured[step][0], title(known.culprits[step]), bad, known.settings.sought
        )
    if answer.steps and interrupts.asked() and not answer.interrupted:
        yield notes.InterruptedAfterSearch()
    yield from (notes.MinorStep(step.changes[0], title(name(step))) for step in answer.minor)
    yield from (notes.PartlyUndone(step.changes[0], title(name(step)), bad) for step in answer.undone)
    for step, later in answer.reverted:
        yield notes.Cancelled(step.changes[0], title(name(step)), bad, title(name(later)))
    yield from (notes.Mended(step.changes[0], title(name(step)), bad) for step in answer.mended)
    yield from map(notes.Intermittent, answer.intermittent)


def _code_or_pins(name: str | None, ends: Sequence[Point], culprits: Sequence[Culprit]) -> Iterator[Note]:
    """Where an application's code and its pins both changed, say which of the two the culprits lie in."""
    if name and culprits and ends[0].revision != ends[-1].revision and ends[0].at(None) != ends[-1].at(None):
        in_code = [culprit for culprit in culprits if culprit.package == name]
        if not any(culprit.facts.moved_with for culprit in in_code):
            yield notes.CodeAndPins(name, in_code=bool(in_code), in_pins=len(in_code) < len(culprits))


def _after_no_change(operands: Sequence[str], options: Options, question: Question, answer: Answer) -> Iterator[Note]:
    """What is worth trying when nothing got slower."""
    other_way, workload = "slower" if options.fixes else "faster", question.measuring.workload
    if changed := [end.benchmark for end in answer.ends if end.verdict == other_way]:
        yield advice.SearchOtherWay(changed, options.fixes)
    if question.package not in (None, PYTHON) and not options.fixes:
        # These say what runs and in which environment. The other options steer a search, or `explain` lacks them.
        kept = {"suite", "script", "arguments", "pytest", "stmt", "setup", "metric", "tier"}
        kept |= {"repo", "requirements", "python", "device", "timeout", "max_memory"}
        chosen = Options(**{name: getattr(options, name) for name in kept}, configured=options.configured & kept)
        if not workload.entry:  # It is a suite, of which `explain` takes one benchmark.
            chosen = replace(chosen, bench=f"^{re.escape(answer.ends[0].benchmark)}$")
        yield advice.Explain(command=command_line([operands[0], operands[-1]], chosen, "explain"))


def unanswered(command: str, operands: Sequence[str], options: Options, progress: Progress) -> Report:
    """The report of a command that was interrupted before it had measured anything."""
    *package, good, bad = map(printable, operands)
    return Report(
        verdict="inconclusive",
        package=package[0] if package else None,
        good=good,
        bad=bad,
        fixes=options.fixes,
        min_change=options.min_change,
        seed=options.seed,
        notes=(notes.WasInterrupted(),),
        command=command_line(operands, options, command),
        seconds=time.monotonic() - progress.started,
    )


def _judged(report: Report, operands: Sequence[str], options: Options, question: Question) -> Report:
    """The gate's report, with each benchmark's own threshold, what is accepted, and what to do about the rest."""

    def judged(end: EndComparison) -> EndComparison:
        own = options.min_change_of(end.benchmark)
        accepted = question.accepts(end.change) if end.verdict == "slower" and end.change else None
        return replace(end, min_change=None if own == options.min_change else own, accepted=accepted)

    report = replace(report, ends=tuple(map(judged, report.ends)))
    if report.verdict != "found" or options.fixes or report.is_accepted:
        return report
    search = command_line(operands, options)
    is_range = not report.culprits[0].commit and WORKTREE not in operands
    return replace(report, recommended=(*[advice.FindTheCommit(command=search)] * is_range, advice.Accept()))


def conclude(
    command: str,
    operands: Sequence[str],
    options: Options,
    progress: Progress,
    question: Question,
    known: Known,
    name: Namer,
) -> Report:
    tools, sampler, answer, locks = question.tools, question.measuring.sampler, known.answer, known.locks
    culprits, ends = [_culprit(step, known) for step in answer.steps], _ends(question, known)
    noted = [*question.measuring.workload.notes, *locks.notes, *known.selection.notes, *known.notes]
    noted += [notes.LateInput()] if options.stdin == b"" and stdin.came_late() else []
    verdict, doubts = decide(answer, options.fixes, [note for note in noted if isinstance(note, Doubt)], options.budget)
    noted += [*notes_on_ends(answer, known.settings), *_code_or_pins(question.application, locks.ends, culprits)]
    noted += _notes_on_steps(known, question.bad or operands[-1], name)
    skipped = [*locks.skipped, *((point.revision or point, s.reason) for point, s in answer.skipped.items())]
    # The device's pins are not resolved after an interrupt.
    installed = interrupts.insisting(
        lambda: [p if interrupts.asked() else tools.add_device_pins(p) for p in locks.ends]
    )
    report = replace(
        unanswered(command, question.repeatable or operands, options, progress),
        verdict=verdict,
        package=question.package,
        good=operands[-2],
        bad=question.bad or operands[-1],
        culprits=tuple(culprits),
        ends=ends,
        timing=timing([end.benchmark for end in ends], known.samples, answer.retimed),
        unresolved=tuple(starmap(Unresolved, answer.unresolved.items())),
        skipped=tuple({SkippedRevision(getattr(at, "commit", None) or str(at), why): None for at, why in skipped}),
        notes=(*(note for note in noted if not isinstance(note, Doubt)), *doubts),
        environments=environments(installed),
        devices=sampler.devices,
        runs=sampler.runs,
        samples=known.samples,
        titles=question.measuring.trial_runs.titles(),
        rates=tuple({sample.benchmark for sample in measured(known.samples) if sample.higher_is_better}),
    )
    if question.blame_all:  # Nothing was searched, so there is no history to plot and no bug to report.
        return _judged(report, operands, options, question)
    history: tuple[HistoryPosition, ...] = ()
    with suppress(BisectPerfError, InvalidVersion):  # A plot that cannot be laid out must not cost the answer.
        history = interrupts.insisting(lambda: timeline(tools.packages, known.samples, locks.points, answer.steps))
    given = [*([known.held_back.note] if known.held_back else ()), *known.advice]
    needing = [culprit for culprit in culprits if "reproducer" not in culprit.explanation]
    scripts, no_script = bug_reproducers(tools, question.measuring.runner, locks.ends, needing)
    return replace(
        report,
        narrowed=_narrowed(known, ends, options, name),
        notes=(*report.notes, *no_script),
        recommended=tuple(_after_no_change(operands, options, question, answer) if verdict == "no-change" else given),
        constraints=known.held_back.text if known.held_back else "",
        history=history,
        machine=describe_machine() if options.cluster is None else "the workers of a cluster",
        scripts=scripts,
    )
