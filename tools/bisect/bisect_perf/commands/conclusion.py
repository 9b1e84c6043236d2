"""From a search to its report. `find` and `deps` both end here."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.version import InvalidVersion

from bisect_perf.commands.interruption import delivered
from bisect_perf.commands.reproducing import bug_reproducer
from bisect_perf.commands.setup import Measuring
from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import BisectPerfError, UnreachableError
from bisect_perf.measure.executor import describe_machine
from bisect_perf.model import PYTHON, Line, Point, Revision, pin_lines
from bisect_perf.options import Options, command_line
from bisect_perf.pipeline.advice import Adviser, has_step, release_after_bad
from bisect_perf.pipeline.attribution import Attributor
from bisect_perf.pipeline.ends import compared, timing, tried_at, with_trial_runs
from bisect_perf.pipeline.explaining import StepExplainer, allowance
from bisect_perf.pipeline.interactions import with_interacting_upgrades
from bisect_perf.pipeline.news import Herald
from bisect_perf.pipeline.reducing import StepReducer
from bisect_perf.pipeline.refinement import Refiner
from bisect_perf.pipeline.timeline import timeline
from bisect_perf.pipeline.undoing import Undoer, is_made_up
from bisect_perf.pipeline.validation import Cover
from bisect_perf.pipeline.verdict import decide, lone_run_notes, smaller_notes, timed_anew, witness_notes
from bisect_perf.report.model import (
    Culprit,
    EndComparison,
    HistoryPosition,
    PinnedEnvironment,
    Report,
    Skipped,
    Unresolved,
)
from bisect_perf.report.phrases import times
from bisect_perf.report.progress import Progress
from bisect_perf.report.wording import title
from bisect_perf.search.requests import OutOfTime, Settings, drive
from bisect_perf.search.steps import Answer, Step, find_steps
from bisect_perf.system import interrupts, stdin
from bisect_perf.system.text import printable, some
from bisect_perf.workloads.protocol import Selection, Workload


@dataclass(frozen=True)
class Searched:
    """A search as far as it got. `package` is None for `deps`, and `operands` end with GOOD and BAD."""

    package: str | None
    operands: Sequence[str]
    cover: Cover = field(default_factory=Cover)
    selection: Selection = field(default_factory=Selection)
    settings: Settings = field(default_factory=Settings)
    answer: Answer = field(default_factory=Answer)
    revisions: Sequence[Revision] = ()
    application: str | None = None
    """For `deps`, the project whose lock it is, if that is installed."""
    installer: str = ""
    repeatable: Sequence[str] = ()
    """The operands for a command that repeats the search, where a pipe's will not do."""

    def stopped(self, by: OutOfTime | KeyboardInterrupt) -> "Searched":
        interrupted = isinstance(by, KeyboardInterrupt)
        return replace(self, answer=replace(self.answer, out_of_time=not interrupted, interrupted=interrupted))


def searcher(
    tools: Toolchain, measuring: Measuring, refiner: Refiner, progress: Progress
) -> Callable[[Line, Selection, Settings], Answer]:
    """Gives a function that searches a line, and tells of each step as it comes."""
    herald = Herald(tools.packages, refiner.refine, progress.news)
    undoer, allowed = Undoer(tools.wheels, tools.packages, refiner.commits), interrupts.allowed()

    def search(line: Line, selection: Selection, settings: Settings) -> Answer:
        steps, measure = find_steps(line, selection.benchmarks, settings), measuring.sampler.measure
        with interrupts.held():  # An interrupt reaches the search only in place of a slow reply.
            return drive(steps, measure, allowed(herald.refine), allowed(undoer.editing), herald.hear, undoer.without)

    return search


def environments(points: Iterable[Point]) -> tuple[PinnedEnvironment, ...]:
    """The distinct environments of some points, for a report."""
    first_at: dict[Point, Point] = {}
    for point in points:
        first_at.setdefault(point.at(None), point)
    return tuple(
        PinnedEnvironment(str(p), p.python, tuple(pin_lines(p.pins)), dict(p.variables)) for p in first_at.values()
    )


def installed(tools: Toolchain, ends: Sequence[Point]) -> tuple[PinnedEnvironment, ...]:
    """The ends' environments with their devices' pins, which are not resolved after an interrupt."""
    return interrupts.insisting(lambda: environments(ends if interrupts.asked() else map(tools.add_device_pins, ends)))


def as_warnings(*notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(printable(note) for each in notes for note in each))


def late_input(options: Options) -> Iterator[str]:
    if options.stdin == b"" and stdin.came_late():
        yield "Standard input arrived after the runs had begun without it. Save it, and give it with `< FILE`."


def _other_steps(answer: Answer, attribute: Callable[[Step], Culprit], bad: str) -> Iterator[str]:
    """A note for each confirmed step that is no culprit, and for each benchmark whose steps are of means."""
    openings = {
        "A step below --min-change comes with": answer.minor,
        f"Some of this is undone before {bad}, by": answer.undone,
    }
    for opening, steps in openings.items():
        for step in steps:
            change = step.changes[0]
            yield f"{opening} {title(attribute(step))}: {times(change.ratio)} in {change.benchmark}."
    for step, fall in answer.reverted:
        change, names = step.changes[0], [title(attribute(each)) for each in (step, fall)]
        yield (
            f"A step of {times(change.ratio)} in {change.benchmark} came with {names[0]}, "
            f"but is no culprit: it is cancelled before {bad}, by {names[1]}."
        )
    for step in answer.mended:
        change = step.changes[0]
        yield (
            f"A step of {times(change.ratio)} in {change.benchmark} came with {title(attribute(step))}, "
            f"but is no culprit: undoing it at {bad} makes no difference, so another change has cancelled it."
        )
    for name in answer.intermittent:
        yield f"Some processes of {name} are much slower than others, so its ratios are those of the mean cost."


def _blame(searched: Searched, culprits: Sequence[Culprit]) -> Iterator[str]:
    """Where an application's code and its pins both changed, say which of the two the culprits lie in."""
    name, ends = searched.application, searched.cover.ends
    if not (name and culprits) or ends[0].revision == ends[-1].revision or ends[0].at(None) == ends[-1].at(None):
        return
    in_code = [culprit for culprit in culprits if culprit.package == name]
    if not any(culprit.facts.moved_with for culprit in in_code):
        where = "both" if in_code and in_code != culprits else "its code" if in_code else "its pins"
        others = "" if where == "both" else ", and none in its " + ("pins" if in_code else "code")
        yield f"The code of {name} changed along with its pins. Steps were found in {where}{others}."


def _after_no_change(searched: Searched, options: Options, workload: Workload) -> Iterator[str]:
    """What is worth trying when nothing got slower."""
    ends, other_way = searched.answer.ends, "slower" if options.fixes else "faster"
    if changed := [end.benchmark for end in ends if end.verdict == other_way]:
        how = "without" if options.fixes else "with"
        yield f"Some benchmarks changed the other way ({some(changed, 3)}). Run {how} --fixes to find out where."
    if searched.package not in (None, PYTHON) and not options.fixes:
        # These say what runs and in which environment. The other options steer a search, or `explain` lacks them.
        kept = {"suite", "script", "arguments", "pytest", "stmt", "setup", "metric", "tier"}
        kept |= {"repo", "requirements", "python", "device", "timeout", "max_memory"}
        values = {name: getattr(options, name) for name in kept} | workload.choosing(ends[0].benchmark)
        chosen = Options(**values, configured=options.configured & kept)
        command = command_line([searched.operands[0], searched.operands[-1]], chosen, "explain")
        yield f"If it is slow at both ends, see where the time goes: {command}"


def _whole_range(searched: Searched, ends: Sequence[EndComparison], options: Options) -> Step | None:
    """All of it remains, if the search was stopped before it narrowed anything and the ends look different."""
    ratios = (end.change.ratio ** (-1 if options.fixes else 1) for end in ends if end.change)
    differ = any(ratio >= 1 + options.min_change / 100 for ratio in ratios)
    untouched = searched.cover.points and not (searched.answer.steps or searched.answer.narrowed)
    return Step(searched.cover.points, ()) if differ and untouched else None


def conclude(
    searched: Searched,
    options: Options,
    tools: Toolchain,
    measuring: Measuring,
    refiner: Refiner,
    progress: Progress,
) -> Report:
    answer, cover, sampler = searched.answer, searched.cover, measuring.sampler
    # What follows is timed as the search was, but between other points than those of the trial runs.
    retimed = timed_anew(answer.ends)
    settings = replace(searched.settings.in_turn(retimed), hints=(), reference=(), witnesses=(), co_measured={})
    good, bad = searched.operands[-2:]
    attributor = Attributor(
        tools.index,
        tools.packages,
        tools.wheels,
        refiner.commits,
        searched.package or searched.application,
        interpreters=tools.pythons,
        tied=refiner.crossing.tied,
    )

    unmeasured: dict[Step, tuple[str | None, Revision]] = {}  # The releases after BAD that hold a step's commits.

    def named(step: Step, fetching: bool) -> Culprit:
        culprit = replace(attributor, fetching=fetching and not interrupts.asked()).attribute(step)
        if not (tag := release_after_bad(culprit, cover.points[-1], tools.packages)):
            return culprit
        unmeasured[step] = (culprit.first_bad_release, tag)
        return replace(culprit, first_bad_release=None)

    def attribute(step: Step, fetching: bool = True) -> Culprit:
        return interrupts.insisting(lambda: named(step, fetching))

    if interrupts.asked():
        progress.stage("writing the report; Ctrl-C again ends at once")
    culprits = [attribute(step) for step in answer.steps]

    advice, untried, out_of_time = list[str](), list[str](), answer.out_of_time
    try:
        for position, step in enumerate(answer.steps):
            if step in unmeasured and sampler.serve(has_step(unmeasured[step][1], step, settings)):
                culprits[position] = replace(culprits[position], first_bad_release=unmeasured.pop(step)[0])
            with interrupts.allowed():
                culprits[position] = with_interacting_upgrades(
                    culprits[position], step, refiner.upgrades, sampler, settings
                )
        if culprits and options.advice:
            adviser = Adviser(
                sampler,
                settings,
                measuring.constraints,
                tools.packages,
                tools.proposer,
                tools.builder.dependencies,
                searched.installer,
            )
            with interrupts.allowed():
                advice = adviser.advise(answer.steps, culprits, cover.points[-1], searched.package)
    except KeyboardInterrupt:
        pass  # The culprits stand, and a note below says what is missing.
    except OutOfTime:
        out_of_time = True
    except UnreachableError as error:
        untried = [f"Later releases were not tried. {error}"]

    untried += [
        f"{version} is the first release with {title(culprit)}, but it comes after {bad}, and was not measured to be "
        f"{'faster' if options.fixes else 'slower'}."
        for step, culprit in zip(answer.steps, culprits, strict=True)
        if step in unmeasured and (version := unmeasured[step][0])
    ]

    gaps = (*cover.gaps, *searched.selection.gaps, *late_input(options))
    verdict, doubts = decide(bool(culprits), answer.ends, options.fixes, gaps, out_of_time, answer.interrupted)
    if verdict == "no-change":
        advice += _after_no_change(searched, options, measuring.workload)

    # Explanations may take samples too, but those are no part of the search, so the count is taken first.
    runs, samples = sampler.runs, tuple(sample for sample in sampler.samples if not is_made_up(sample.point))
    history: tuple[HistoryPosition, ...] = ()
    with suppress(BisectPerfError, InvalidVersion):  # A plot that cannot be laid out must not cost the answer.
        history = interrupts.insisting(lambda: timeline(tools.packages, samples, cover.points, answer.steps))
    seconds = allowance(samples, progress.started)
    if options.explain:
        explainer = StepExplainer(measuring.runner, sampler, settings, tools.cache, options.fresh, progress.stage)
        explanations = explainer.explain_all(answer.steps, seconds)
        culprits = [replace(culprit, explanation=each) for culprit, each in zip(culprits, explanations, strict=True)]

    if culprits and options.reduce is not False and not options.fixes:
        parts = (tools.wheels, tools.packages, tools.cache, cover.points[-1], options.fresh, progress.stage)
        reducer = StepReducer(measuring.runner, sampler, settings, *parts)
        culprits = [
            replace(culprit, reduction=each.reduction, facts=replace(culprit.facts, unreduced=each.obstacle))
            for culprit, each in zip(
                culprits, reducer.reduce_all(answer.steps, None if options.reduce else seconds), strict=True
            )
        ]

    if culprits and interrupts.asked() and not answer.interrupted:
        untried.append("It was interrupted after the search, so advice, explanations or patches may be missing.")

    ends, narrowed = compared(answer.ends), attribute(answer.narrowed) if answer.narrowed else None
    if answer.out_of_time or answer.interrupted:
        tried = cover.ends or tried_at(searched.revisions, samples)
        ends = with_trial_runs(ends, searched.selection.benchmarks, tried, samples)
        if whole := _whole_range(searched, ends, options):
            narrowed = attribute(whole, fetching=False)
    script, no_script = bug_reproducer(tools, measuring.workload, cover.ends, culprits)
    skipped = [*cover.skipped, *((point.revision or point, why) for point, why in answer.skipped.items())]
    other_steps = as_warnings(_other_steps(answer, attribute, bad))
    asides = [
        *witness_notes(answer.ends, searched.selection.witnesses, options.fixes),
        *lone_run_notes(answer.ends),
        *_blame(searched, culprits),
        *other_steps,
        *smaller_notes(answer.ends, options.fixes, options.min_change),
        *no_script,
    ]
    report = Report(
        verdict=verdict,
        package=searched.package,
        good=good,
        bad=bad,
        fixes=options.fixes,
        min_change=options.min_change,
        seed=options.seed,
        culprits=tuple(culprits),
        ends=ends,
        timing=timing([end.benchmark for end in ends], samples, retimed),
        unresolved=tuple(Unresolved(name, ratio) for name, ratio in answer.unresolved.items()),
        narrowed=narrowed,
        skipped=tuple(dict.fromkeys(Skipped(getattr(at, "commit", None) or str(at), why) for at, why in skipped)),
        warnings=as_warnings(measuring.workload.notes, cover.notes, searched.selection.notes, untried, asides, doubts),
        other_steps=other_steps,
        advice=tuple(advice),
        environments=installed(tools, cover.ends),
        devices=sampler.devices,
        command=command_line(searched.repeatable or searched.operands, options, "find" if searched.package else "deps"),
        runs=runs,
        seconds=time.monotonic() - progress.started,
        samples=samples,
        history=history,
        machine=describe_machine() if options.cluster is None else "the workers of a cluster",
        reproducer=script,
    )
    return delivered(report)
