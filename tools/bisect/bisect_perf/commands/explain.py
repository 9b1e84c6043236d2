"""Where no version is to blame: one revision, and one reproducer or two."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from bisect_perf.commands.operands import open_package, read_revision
from bisect_perf.errors import InputError, MeasureError, OutOfTime
from bisect_perf.explain.explainer import Explainer, Question
from bisect_perf.explain.packages import modules_of
from bisect_perf.explain.two_reproducers import ReproducerPair, explainable
from bisect_perf.measure.inspection.observer import Side
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Point
from bisect_perf.model.samples import has_value
from bisect_perf.options import Options, command_line
from bisect_perf.pipeline.conclusion import environments
from bisect_perf.pipeline.setup import Measuring, constraints_of, open_measuring, open_toolchain
from bisect_perf.profiles import companions
from bisect_perf.report import notes
from bisect_perf.report.explanation import FORMAT, Explanation, Figure
from bisect_perf.report.explanation.summary import summary
from bisect_perf.report.model import ExplainReport
from bisect_perf.report.notes import Doubt
from bisect_perf.report.progress import Progress
from bisect_perf.system.text import printable

VARIED = ("script", "stmt", "setup", "bench")
"""The options that may differ between two reproducers."""


def _explanation(samplers: Sequence[Sampler], question: Question) -> Explanation:
    try:
        found = Explainer(question, samplers[0].limits, samplers[0].budget).explain()
    except MeasureError as error:
        if len(samplers) == 1:
            raise MeasureError(f"No explanation: {error}.", "If it was stopped, raise --timeout or --budget.") from None
        return {"format": FORMAT, "summary": [], "notes": [f"No explanation: {error}."]}
    return {**found, "summary": summary(found)}


def _measured(sides: Sequence[Measuring], point: Point, blank: ExplainReport) -> tuple[ExplainReport, Question]:
    """The report with one reproducer's costs or the ratio of two, and the question that is left to explain."""
    trial_runs = [side.trial_runs for side in sides]
    for each in trial_runs:
        each.give_up_failures(point)
    selections = [each.select([point]) for each in trial_runs]
    for selection in selections:
        if not selection.benchmarks:
            raise MeasureError(" ".join(str(note) for note in selection.notes if isinstance(note, Doubt)))
    yields = [selection.benchmarks for selection in selections]
    taken = [sample for sample in trial_runs[0].at(point) if has_value(sample) and sample.benchmark in yields[0]]
    if len(sides) == 1:
        benchmarks = [*explainable(sides[0].workload, yields[0]).values()][:1]
        figures = (Figure(name=s.benchmark, unit=s.unit, before=None, after=s.value) for s in taken)
        report = replace(blank, measured=tuple(figures))
    else:
        pair = ReproducerPair([side.workload for side in sides], [side.sampler for side in sides], point, yields)
        report, benchmarks = pair.compare(blank), pair.benchmarks
    # JAX's own lines would only hide those of the code that uses it.
    suspects = set() if blank.package in companions() else modules_of(sides[0].runner.build(point), {blank.package})
    question = Question(
        [Side(label, point, name, side.runner) for label, name, side in zip("AB", benchmarks, sides, strict=False)],
        suspects,
        report.changes[0] if report.verdict in ("slower", "faster") else None,
        memory=any(sample.benchmark == benchmarks[0] and sample.unit == "bytes" for sample in taken),
    )
    return replace(report, notes=tuple(note for each in selections for note in each.notes)), question


def explain(package: str, revision: str, variants: Sequence[Options], progress: Progress) -> ExplainReport:
    """Explain one reproducer, or compare and explain two. They differ only in the options of `VARIED`."""
    options = variants[0]
    if options.cluster:
        raise InputError("explain looks inside processes on this machine.", "Leave out --cluster.")
    tools = open_toolchain(options)
    subject = open_package(tools, package, options.repo, revision)
    wanted = read_revision(tools.wheels, subject, revision)
    with ExitStack() as stack:
        sides = [stack.enter_context(open_measuring(each, tools, subject.name, progress)) for each in variants]
        for workload in (side.workload for side in sides):
            if workload.benchmarks:  # Too many are refused now, before anything is built.
                explainable(workload, workload.benchmarks)
        # One environment serves both, so that only the code differs.
        needs = [line for side in sides for line in side.workload.requirements]
        both = replace(
            sides[0], constraints=constraints_of(options, subject.name, needs, sides[0].workload.requires_python)
        )
        validator = both.validator(tools, subject.name, progress)
        blank = ExplainReport(
            package=subject.name,
            revision=revision,
            reproducers=(),
            verdict="explained",
            min_change=options.min_change,
            explanation={},
            command=command_line([package, revision], options, "explain", variants[-1]),
        )
        try:
            lock = validator.own(wanted)
            point = validator.proposer.point(lock, wanted)
            report, question = _measured(sides, point, blank)
        except OutOfTime:
            raise MeasureError(str(notes.BudgetRanOut(options.budget))) from None
        progress.stage("profiling")
        named = zip(variants, question.sides, strict=True)
        return replace(
            report,
            reproducers=tuple(printable(str(each.script or each.stmt or side.benchmark)) for each, side in named),
            explanation=_explanation([side.sampler for side in sides], question),
            notes=(*lock.notes, *report.notes),
            environments=environments([tools.add_device_pins(point)]),
            titles={name: title for side in sides for name, title in side.trial_runs.titles().items()},
            devices=sides[0].sampler.devices,
            runs=sum(side.sampler.runs for side in sides),
            seconds=time.monotonic() - progress.started,
        )
