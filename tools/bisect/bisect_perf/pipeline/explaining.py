"""Explaining a search's steps, within a share of its time. Nothing here may fail the search."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.metadata import distributions

from packaging.utils import canonicalize_name

from bisect_perf.commands.setup import Session
from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.errors import BisectPerfError
from bisect_perf.explain.explainer import Explainer, Question
from bisect_perf.explain.flags import helpful_flag
from bisect_perf.explain.observer import Side, TooSlow
from bisect_perf.model import Point, Sample, digest, moved_pins, stretch
from bisect_perf.profiles import profiles
from bisect_perf.report.explanation import FORMAT, Explanation
from bisect_perf.report.reasons import summary
from bisect_perf.search.requests import Measure, OutOfTime, drive
from bisect_perf.search.steps import Step
from bisect_perf.system.text import last_line

SHARE = 0.25
_MARGIN = 0.9
"""Of the allowance. The rest is for reading what the last process reports."""


def modules_of(workshop: EnvironmentBuilder, point: Point, packages: Collection[str]) -> set[str]:
    """The top-level modules that some packages install at a point."""
    environment = workshop.environment(point)
    found = set(environment.modules if point.revision and point.revision.package in packages else ())
    for each in distributions(path=[str(environment.dependencies)]):
        if canonicalize_name(each.name) in packages:
            found |= {file.parts[0].removesuffix(".py") for file in each.files or ()}
    return found


def allowance(session: Session) -> float:
    """The seconds that explanations may take. A resumed search counts the samples that it did not take again."""
    processes: dict[tuple[str, int], float] = defaultdict(float)
    for sample in session.lab.samples:
        processes[sample.block, sample.run] = max(processes[sample.block, sample.run], sample.seconds)
    elapsed, budget = time.monotonic() - session.started, session.options.budget
    share = SHARE * max(elapsed, sum(processes.values()))
    return share if budget is None else min(share, budget - elapsed)


def _question(session: Session, step: Step) -> Question:
    """About the benchmark that changed most."""
    change = max(step.changes, key=lambda each: max(each.ratio, 1 / each.ratio))
    before, after = step.pair
    moved = {pin.package for pin in moved_pins(before, after)}
    if before.revision != after.revision:
        moved |= {revision.package for revision in (before.revision, after.revision) if revision}
    labels = ("before", "after") if before.revision == after.revision else (str(before), str(after))
    sides = [
        Side(label, point, change.benchmark, session.workload, session.runner)
        for label, point in zip(labels, step.pair, strict=True)
    ]
    suspects = {module for point in step.pair for module in modules_of(session.workshop, point, moved)}
    return Question(sides, suspects, change, memory=change.unit == "bytes")


def _try_flags(session: Session, question: Question, found: Explanation, deadline: float) -> bool:
    """Add a flag that helps, if there is one. Returns whether time ran out."""
    flags = [f for p in profiles().values() if p.companion and p.companion.name == question.runtime for f in p.flags]
    slow, longest = question.sides[-1], 0.0

    def measure(request: Measure) -> Sequence[Sample]:
        nonlocal longest
        if (started := time.monotonic()) + longest > deadline:
            raise OutOfTime
        samples = session.lab.measure(request)
        longest = max(longest, time.monotonic() - started)
        return samples

    try:
        if flag := drive(helpful_flag(slow.point, slow.benchmark, flags, session.settings), measure):
            found["flag"] = flag
        elif flags:
            found["notes"].append(f"None of the {len(flags)} XLA flags that were tried was confirmed to help.")
    except OutOfTime:
        found["notes"].append("Time ran out before an XLA flag could be confirmed to help.")
        return True
    return False


def _gather(session: Session, step: Step, deadline: float) -> tuple[Explanation, bool]:
    """The explanation, and whether more time would have improved it."""
    try:
        question = _question(session, step)
        session.progress.stage(f"explaining {stretch(*step.pair)}")
        explainer = Explainer(session.workshop, question, session.lab.limits, deadline)
        found, hurried = explainer.explain(), explainer.hurried
        if question.runtime and found["phase"] in ("execution", "compiling") and not question.backwards:
            hurried |= _try_flags(session, question, found, deadline)
        return {**found, "summary": summary(found)}, hurried
    except Exception as error:
        why = str(error) if isinstance(error, BisectPerfError) else f"{type(error).__name__}: {error}"
        note = f"No explanation: {last_line(why).rstrip('.')}."
        return {"format": FORMAT, "summary": [], "notes": [note]}, isinstance(error, TooSlow)


def explain_step(session: Session, step: Step, seconds: float) -> Explanation:
    """From the cache, unless that one was hurried and there is now much more time."""
    cache, started = session.workshop.cache, time.monotonic()
    key = digest(FORMAT, session.lab.executor.machine, session.workload.identity, step.pair, step.changes)
    with suppress(OSError, KeyError, TypeError):
        known = None if session.options.fresh else cache.recall("explanations", key)
        if known and not (known["hurried"] and seconds > 2 * known["seconds"]):
            explanation: Explanation = known["explanation"]
            return explanation
    explanation, hurried = _gather(session, step, started + _MARGIN * seconds)
    with suppress(OSError):
        cache.remember("explanations", key, {"explanation": explanation, "hurried": hurried, "seconds": seconds})
    return explanation


def explain_steps(session: Session, steps: Sequence[Step]) -> list[Explanation]:
    """The steps share the allowance evenly, and each gets what those before it left."""
    deadline = time.monotonic() + allowance(session)
    return [
        explain_step(session, step, (deadline - time.monotonic()) / (len(steps) - done))
        for done, step in enumerate(steps)
    ]
