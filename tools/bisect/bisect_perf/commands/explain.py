"""Where no version is to blame: one revision, and one reproducer or two."""

import math
import shlex
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from bisect_perf.commands.command import command_line
from bisect_perf.commands.setup import Session, check, open_session
from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.errors import InputError, MeasureError
from bisect_perf.explain.explainer import Explainer, Question
from bisect_perf.explain.observer import Side
from bisect_perf.model import Point
from bisect_perf.options import Options
from bisect_perf.pipeline.conclusion import OUT_OF_TIME, environments
from bisect_perf.pipeline.explaining import modules_of
from bisect_perf.pipeline.operands import open_package, read_revision
from bisect_perf.pipeline.reproducer_pair import ReproducerPair, single_benchmark
from bisect_perf.pipeline.smoke_runs import SmokeRuns
from bisect_perf.pipeline.validation import LockValidator
from bisect_perf.profiles import companions
from bisect_perf.report.explanation import FORMAT, Explanation, Figure
from bisect_perf.report.model import ExplainReport
from bisect_perf.report.progress import Progress
from bisect_perf.report.reasons import summary
from bisect_perf.search.requests import OutOfTime
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import printable, redact

VARIED = ("script", "stmt", "setup", "bench")
"""The options that may differ between two reproducers."""
_PATIENCE = 40
_LEAST_PATIENT_SECONDS = 120.0


def _command(operands: Sequence[str], variants: Sequence[Options]) -> str:
    words = shlex.split(command_line(operands, variants[0], "explain"))
    end = words.index("--") if "--" in words else len(words)
    twice = [name for name in VARIED if getattr(variants[0], name) != getattr(variants[-1], name)]
    more = [word for name in twice for word in (f"--{name}", redact(str(getattr(variants[-1], name))))]
    return shlex.join([*words[:end], *more, *words[end:]])


def _name(session: Session, benchmark: str) -> str:
    options = session.options
    return printable(str(options.script or options.stmt or benchmark))


def _explanation(sessions: Sequence[Session], question: Question) -> Explanation:
    first, now = sessions[0], time.monotonic()
    longest = max(sample.seconds for session in sessions for sample in session.lab.samples)
    budget = math.inf if first.options.budget is None else first.started + first.options.budget
    deadline = min(budget, now + max(_LEAST_PATIENT_SECONDS, _PATIENCE * longest))
    first.progress.stage("looking inside")
    found = Explainer(first.workshop, question, first.lab.limits, deadline).explain()
    return {**found, "summary": summary(found)}


def _suspects(workshop: EnvironmentBuilder, point: Point, package: str) -> set[str]:
    """JAX's own lines would only hide those of the code that uses it."""
    return set() if package in companions() else modules_of(workshop, point, {package})


def _study(sessions: Sequence[Session], point: Point, blank: ExplainReport) -> ExplainReport:
    trials = [SmokeRuns(session) for session in sessions]
    for trial in trials:
        trial.forgive(point)
    yields = [trial.benchmarks([point]) for trial in trials]
    if len(sessions) == 1:
        benchmarks = [single_benchmark(sessions[0], yields[0])]
        taken = [sample for sample in trials[0].at(point) if sample.benchmark in yields[0]]
        measured = [Figure(name=s.benchmark, unit=s.unit, before=None, after=s.value) for s in taken]
        found = replace(blank, measured=tuple(measured))
    else:
        rivals = ReproducerPair(sessions, point, yields)
        found, benchmarks = rivals.compare(blank), rivals.benchmarks
    sides = [
        Side(label, point, benchmark, session.workload, session.runner)
        for label, benchmark, session in zip("AB", benchmarks, sessions, strict=False)
    ]
    memory = any(s.benchmark == benchmarks[0] and s.unit == "bytes" for s in trials[0].at(point))
    change = found.changes[0] if found.verdict in ("slower", "faster") else None
    question = Question(sides, _suspects(sessions[0].workshop, point, blank.package), change, memory)
    try:
        explanation = _explanation(sessions, question)
    except MeasureError as error:
        if len(sessions) == 1:
            raise MeasureError(f"No explanation: {error}.", "If time ran out, raise --timeout or --budget.") from None
        explanation = {"format": FORMAT, "summary": [], "notes": [f"No explanation: {error}."]}
    names = tuple(map(_name, sessions, benchmarks))
    return replace(found, reproducers=names, explanation=explanation)


def study(package: str, revision: str, variants: Sequence[Options], progress: Progress | None = None) -> ExplainReport:
    """Explain one reproducer, or compare and explain two. They differ only in the options of `VARIED`."""
    options, progress = variants[0], progress or Progress()
    if options.cluster:
        raise InputError("explain looks inside processes on this machine.", "Leave out --cluster.")
    for variant in variants:
        check(variant)
    workshop = EnvironmentBuilder(Cache(options.cache_dir))
    subject = open_package(workshop, package, options.repo, revision)
    wanted = read_revision(workshop, subject, revision)
    with ExitStack() as stack:
        sessions = [stack.enter_context(open_session(each, workshop, subject.name, progress)) for each in variants]
        for session in sessions:
            if session.benchmarks:
                single_benchmark(session, session.benchmarks)
        # One environment serves both, so that only the code differs.
        needs = (*options.requirements, *sessions[-1].workload.requirements)
        prover = LockValidator(replace(sessions[0], options=replace(options, requirements=needs)), subject)
        blank = ExplainReport(
            package=subject.name,
            revision=revision,
            reproducers=(),
            verdict="explained",
            min_change=options.min_change,
            explanation={},
            command=_command([package, revision], variants),
        )
        try:
            lock = prover.own(wanted)
            point = prover.smith.point(lock, wanted)
            found = _study(sessions, point, blank)
        except OutOfTime:
            raise MeasureError(OUT_OF_TIME) from None
        warnings = (*lock.notes, *(warning for session in sessions for warning in session.warnings))
        return replace(
            found,
            warnings=tuple(dict.fromkeys(map(printable, warnings))),
            environments=environments([workshop.outfit(point)]),
            devices=sessions[0].devices,
            runs=sum(session.lab.runs for session in sessions),
            seconds=time.monotonic() - progress.started,
        )
