"""From a search's answer to its report. `find` and `deps` both end here."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.version import InvalidVersion

from bisect_perf.commands.setup import Measuring
from bisect_perf.environments.toolchain import Toolchain
from bisect_perf.errors import BisectPerfError, UnreachableError
from bisect_perf.model import Point, pin_lines
from bisect_perf.options import Options, command_line
from bisect_perf.pipeline.advice import Adviser
from bisect_perf.pipeline.attribution import Attributor
from bisect_perf.pipeline.explaining import StepExplainer, allowance
from bisect_perf.pipeline.interactions import with_interacting_upgrades
from bisect_perf.pipeline.refinement import Refiner
from bisect_perf.pipeline.timeline import timeline
from bisect_perf.pipeline.validation import Cover
from bisect_perf.pipeline.verdict import decide, witness_notes
from bisect_perf.report.model import EndComparison, HistoryPosition, PinnedEnvironment, Report, Skipped, Unresolved
from bisect_perf.report.phrases import times
from bisect_perf.report.progress import Progress
from bisect_perf.report.wording import title
from bisect_perf.search.requests import OutOfTime
from bisect_perf.search.steps import Answer
from bisect_perf.system.text import printable, some
from bisect_perf.workloads.protocol import Selection, Workload


@dataclass(frozen=True)
class Searched:
    """A search as far as it got. `package` is None for `deps`, and `operands` end with GOOD and BAD."""

    package: str | None
    operands: Sequence[str]
    cover: Cover = field(default_factory=Cover)
    selection: Selection = field(default_factory=Selection)
    answer: Answer = field(default_factory=Answer)


def environments(points: Iterable[Point]) -> tuple[PinnedEnvironment, ...]:
    """The distinct environments of some points, for a report."""
    first_at: dict[Point, Point] = {}
    for point in points:
        first_at.setdefault(point.at(None), point)
    return tuple(
        PinnedEnvironment(str(p), p.python, tuple(pin_lines(p.pins)), dict(p.variables)) for p in first_at.values()
    )


def as_warnings(*notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(printable(note) for each in notes for note in each))


def _other_steps(answer: Answer, attributor: Attributor, bad: str) -> Iterator[str]:
    """A note for each confirmed step that is no culprit, and for each benchmark whose steps are of means."""
    openings = {
        "A step below --min-change comes with": answer.minor,
        f"Some of this is undone before {bad}, by": answer.undone,
    }
    for opening, steps in openings.items():
        for step in steps:
            change = step.changes[0]
            yield f"{opening} {title(attributor.attribute(step))}: {times(change.ratio)} in {change.benchmark}."
    for step, fall in answer.reverted:
        change, names = step.changes[0], [title(attributor.attribute(each)) for each in (step, fall)]
        yield (
            f"A step of {times(change.ratio)} in {change.benchmark} came with {names[0]}, "
            f"but is no culprit: it is cancelled before {bad}, by {names[1]}."
        )
    for name in answer.intermittent:
        yield f"Some processes of {name} are much slower than others, so its ratios are those of the mean cost."


def _after_no_change(searched: Searched, options: Options, workload: Workload) -> Iterator[str]:
    """What is worth trying when nothing got slower."""
    ends, other_way = searched.answer.ends, "slower" if options.fixes else "faster"
    if changed := [end.benchmark for end in ends if end.verdict == other_way]:
        how = "without" if options.fixes else "with"
        yield f"Some benchmarks changed the other way ({some(changed, 3)}). Run {how} --fixes to find out where."
    if searched.package and not options.fixes:
        # These say what runs and in which environment. The other options steer a search, or `explain` lacks them.
        kept = {"suite", "script", "arguments", "stmt", "setup", "metric", "tier"}
        kept |= {"repo", "requirements", "python", "device", "timeout", "max_memory"}
        values = {name: getattr(options, name) for name in kept} | workload.choosing(ends[0].benchmark)
        chosen = Options(**values, configured=options.configured & kept)
        command = command_line([searched.operands[0], searched.operands[-1]], chosen, "explain")
        yield f"If it is slow at both ends, see where the time goes: {command}"


def conclude(
    searched: Searched,
    options: Options,
    tools: Toolchain,
    measuring: Measuring,
    refiner: Refiner,
    progress: Progress,
) -> Report:
    answer, cover, sampler, settings = searched.answer, searched.cover, measuring.sampler, measuring.settings
    good, bad = searched.operands[-2:]
    attributor = Attributor(tools.index, tools.packages, tools.wheels, refiner.commits, searched.package)
    culprits = [attributor.attribute(step) for step in answer.steps]

    advice, untried, out_of_time = list[str](), list[str](), answer.out_of_time
    try:
        for position, step in enumerate(answer.steps):
            culprits[position] = with_interacting_upgrades(
                culprits[position], step, refiner.upgrades, sampler, settings
            )
        if culprits and options.advice:
            adviser = Adviser(
                sampler, settings, measuring.constraints, tools.packages, tools.proposer, tools.builder.dependencies
            )
            advice = adviser.advise(answer.steps, culprits, cover.points[-1], searched.package)
    except OutOfTime:
        out_of_time = True
    except UnreachableError as error:
        untried = [f"Later releases were not tried. {error}"]

    verdict, doubts = decide(bool(culprits), answer.ends, options.fixes, searched.selection.gaps, out_of_time)
    if verdict == "no-change":
        advice += _after_no_change(searched, options, measuring.workload)

    # Explanations may take samples too, but those are no part of the search, so the count is taken first.
    runs, samples = sampler.runs, tuple(sampler.samples)
    history: tuple[HistoryPosition, ...] = ()
    with suppress(BisectPerfError, InvalidVersion):  # A plot that cannot be laid out must not cost the answer.
        history = timeline(tools.packages, samples, cover.points, answer.steps)
    if options.explain:
        explainer = StepExplainer(measuring.runner, sampler, settings, tools.cache, options.fresh, progress.stage)
        explanations = explainer.explain_all(answer.steps, allowance(samples, progress.started, sampler.deadline))
        culprits = [replace(culprit, explanation=each) for culprit, each in zip(culprits, explanations, strict=True)]

    skipped = [*cover.skipped, *((point.revision or point, why) for point, why in answer.skipped.items())]
    asides = [
        *witness_notes(answer.ends, searched.selection.witnesses, options.fixes),
        *_other_steps(answer, attributor, bad),
    ]
    return Report(
        verdict=verdict,
        package=searched.package,
        good=good,
        bad=bad,
        fixes=options.fixes,
        min_change=options.min_change,
        seed=options.seed,
        culprits=tuple(culprits),
        ends=tuple(EndComparison(end.benchmark, end.verdict, end.change) for end in answer.ends),
        unresolved=tuple(Unresolved(name, ratio) for name, ratio in answer.unresolved.items()),
        narrowed=attributor.attribute(answer.narrowed) if answer.narrowed else None,
        skipped=tuple(dict.fromkeys(Skipped(getattr(at, "commit", None) or str(at), why) for at, why in skipped)),
        warnings=as_warnings(measuring.workload.notes, cover.notes, searched.selection.notes, untried, asides, doubts),
        advice=tuple(advice),
        environments=environments(map(tools.add_device_pins, cover.ends)),
        devices=sampler.devices,
        command=command_line(searched.operands, options, "find" if searched.package else "deps"),
        runs=runs,
        seconds=time.monotonic() - progress.started,
        samples=samples,
        history=history,
    )
