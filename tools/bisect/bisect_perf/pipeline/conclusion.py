"""From a search's answer to its report."""

import re
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from packaging.version import InvalidVersion

from bisect_perf.commands.command import command_line
from bisect_perf.commands.setup import Session
from bisect_perf.errors import BisectPerfError, UnreachableError
from bisect_perf.model import Point, pin_lines
from bisect_perf.options import Options
from bisect_perf.pipeline.advice import advise
from bisect_perf.pipeline.attribution import Describer
from bisect_perf.pipeline.explaining import explain_steps
from bisect_perf.pipeline.interactions import partners
from bisect_perf.pipeline.refinement import Lines
from bisect_perf.pipeline.timeline import timeline
from bisect_perf.report.content import title
from bisect_perf.report.model import End, Pinned, Report, Skipped, Stop, Unresolved, Verdict
from bisect_perf.report.phrases import some, times
from bisect_perf.search.requests import OutOfTime
from bisect_perf.search.steps import Answer
from bisect_perf.system.text import printable

OUT_OF_TIME = "The budget ran out. The same command with a larger --budget goes on from here."


def ruled_out(answer: Answer, fixes: bool) -> bool:
    """Was a change of the kind sought ruled out between the ends, for every benchmark?"""
    harmless = ("same", "slower" if fixes else "faster")
    return bool(answer.ends) and all(end.verdict in harmless for end in answer.ends)


def environments(points: Sequence[Point]) -> tuple[Pinned, ...]:
    first_at: dict[Point, Point] = {}
    for point in points:
        first_at.setdefault(point.at(None), point)
    return tuple(Pinned(str(p), p.python, tuple(pin_lines(p.pins)), dict(p.variables)) for p in first_at.values())


def _explain_command(session: Session, answer: Answer, blank: Report) -> str:
    """The same workload at BAD. PACKAGE is read back from the search's command, since it may be a path."""
    options = session.options
    kept = ("suite", "script", "arguments", "stmt", "setup", "metric", "repo", "requirements", "python", "device")
    one = re.escape(answer.ends[0].benchmark) if session.workload.kind in ("builtin", "suite") else None
    words = shlex.split(blank.command)[1:]
    package = next((before for before, word in pairwise(words) if word == blank.good), str(blank.package))
    tier = options.tier or ("full" if session.workload.kind == "builtin" else None)
    chosen = replace(Options(**{name: getattr(options, name) for name in kept}), bench=one, tier=tier)
    return command_line([package, blank.bad], chosen, "explain")


def conclude(session: Session, lines: Lines, answer: Answer, points: Sequence[Point], blank: Report) -> Report:
    """Fill in a report that so far holds the question, and what was skipped before the search."""
    options, describer = session.options, Describer(session, lines, blank.package)
    culprits = [describer.describe(step) for step in answer.steps]
    advice: list[str] = []
    out_of_time = answer.out_of_time
    try:
        for position, step in enumerate(answer.steps):
            if needed := partners(session, lines, step):
                note = f"It does harm only together with {some([str(change) for change in needed])}."
                found = culprits[position]
                culprits[position] = replace(found, pins=(*found.pins, *needed), notes=(*found.notes, note))
        if culprits and options.advice:
            advice = advise(session, answer, culprits, points, blank.package)
    except OutOfTime:
        out_of_time = True
    except UnreachableError as error:
        session.warnings.append(f"Later releases were not tried. {error}")

    asides = {
        "A step below --min-change comes with": answer.minor,
        f"Some of this is undone before {blank.bad}, by": answer.undone,
    }
    for opening, steps in asides.items():
        for step in steps:
            where, change = title(describer.describe(step)), step.changes[0]
            session.warnings.append(f"{opening} {where}: {times(change.ratio)} in {change.benchmark}.")
    if out_of_time:
        session.warnings.append(OUT_OF_TIME)
    elif unclear := [end.benchmark for end in answer.ends if end.verdict == "unclear"]:
        session.warnings.append(
            f"Too noisy or flaky to decide: {some(unclear, 5)}. Try a quieter machine or a larger --min-change."
        )
    settled = blank.verdict == "no-change" and ruled_out(answer, options.fixes) and not out_of_time
    verdict: Verdict = "found" if culprits else "no-change" if settled else "inconclusive"
    if verdict == "no-change" and any(end.verdict != "same" for end in answer.ends):
        how = "without" if options.fixes else "with"
        advice.append(f"Some benchmarks changed the other way. Run {how} --fixes to find out where.")
    if verdict == "no-change" and blank.package and not options.fixes:
        advice.append(
            f"If it is slow at both ends, see where the time goes: {_explain_command(session, answer, blank)}"
        )
    # What the trials of flags measure is no part of the search, and a repeated search does not repeat them.
    runs, samples = session.lab.runs, tuple(session.lab.samples)
    history: tuple[Stop, ...] = ()
    with suppress(BisectPerfError, InvalidVersion):  # A plot is not worth an answer.
        history = timeline(lines, samples, points, answer.steps)
    if options.explain:
        explained = zip(culprits, explain_steps(session, answer.steps), strict=True)
        culprits = [replace(culprit, explanation=explanation) for culprit, explanation in explained]
    skipped = (
        *blank.skipped,
        *(Skipped(p.revision.commit or str(p) if p.revision else str(p), why) for p, why in answer.skipped.items()),
    )
    return replace(
        blank,
        verdict=verdict,
        culprits=tuple(culprits),
        ends=tuple(End(end.benchmark, end.verdict, end.change) for end in answer.ends),
        unresolved=tuple(Unresolved(name, ratio) for name, ratio in answer.unresolved.items()),
        narrowed=describer.describe(answer.narrowed) if answer.narrowed else None,
        skipped=tuple(dict.fromkeys(skipped)),
        warnings=tuple(dict.fromkeys(map(printable, session.warnings))),
        advice=tuple(advice),
        environments=environments([*map(session.workshop.outfit, (points[0], points[-1]))] if points else []),
        devices=session.devices,
        runs=runs,
        seconds=time.monotonic() - session.started,
        samples=samples,
        history=history,
    )
