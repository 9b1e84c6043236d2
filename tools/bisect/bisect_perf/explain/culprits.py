"""Explaining a search's steps. Nothing here may fail the search."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from typing import Any, Literal, cast

from packaging.utils import canonicalize_name

from bisect_perf.errors import BisectPerfError, MeasureError, OutOfTime
from bisect_perf.explain.explainer import Explainer, Question, places
from bisect_perf.explain.flags import differing, helpful_flags
from bisect_perf.explain.growth import growth
from bisect_perf.explain.packages import modules_of, seconds_by_package
from bisect_perf.explain.reproducer import Trial
from bisect_perf.measure.inspection.observer import Side
from bisect_perf.measure.runner import Runner
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Change, Pair, Point, digest, moved_pins, of_pin, stretch
from bisect_perf.model.environment import Environment
from bisect_perf.profiles import profiles
from bisect_perf.report.explanation import FORMAT, Explanation
from bisect_perf.report.explanation.summary import summary
from bisect_perf.search.findings import Step
from bisect_perf.search.requests import Settings
from bisect_perf.system.budget import Budget
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import cause_of, some

_Ending = Literal["complete", "hurried", "failed"]
"""More time would improve a hurried explanation. One has failed if any of its processes did."""


def _required(environment: Environment) -> set[str]:
    """The packages that an environment's revision requires."""
    lines = (line for each in distributions(path=[str(environment.revision)]) for line in each.requires or ())
    return {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in lines if "extra" not in line.partition(";")[2]}


def _has_released_jax(point: Point) -> bool:
    revisions = [*filter(None, [point.revision]), *(of_pin(*pin) for pin in point.pins)]
    return not any(each.commit for each in revisions if each.package == "jax")


def _stored(found: Any) -> Explanation:
    """An explanation from the cache. In earlier releases, `program.heaviest` held operations that were timed alone."""
    for old in found.get("program", {}).pop("heaviest", ()):
        share = min(1.0, old["seconds"] / old["program_seconds"])
        new = {"name": old["kind"], "before": None, "after": old["seconds"], "share": share}
        found.setdefault("operations", []).append({**old, **new, "loop": None, "is_loop": False, "alike": False})
    return cast(Explanation, found)


def _reason(found: Explanation) -> tuple[str, ...]:
    """The function that an explanation points to first, or else its phase. Benchmarks that share it moved as one."""
    place = next(places(found), None)
    return (place["file"], place["function"]) if place else (str(found["phase"]),)


@dataclass(frozen=True)
class StepExplainer:
    runner: Runner
    sampler: Sampler
    settings: Settings
    cache: Cache
    fresh: bool
    """Whether to pass over cached explanations."""
    announce: Callable[[str], None]

    def suspicion(self, pair: Pair, benchmark: str, budget: Budget) -> dict[str, float]:
        """By package, the seconds that a benchmark spends in it at the second point and not at the first.

        A package that is not named was never seen to run. It is empty if the two could not be watched.
        """
        self.announce("seeing which packages run, and where the time grew")
        limits = replace(self.sampler.limits, seconds=min(self.sampler.limits.seconds, budget.left))
        with suppress(BisectPerfError):
            old, new = (seconds_by_package(Side(str(p), p, benchmark, self.runner), limits) for p in pair)
            return {name: max(0.0, new.get(name, 0.0) - old.get(name, 0.0)) for name in old | new}
        return {}

    def _question(self, step: Step, change: Change) -> Question:
        before, after = step.pair
        moved = {pin.package for pin in moved_pins(before, after)}
        built, owners = [self.runner.build(point) for point in step.pair], {}
        if before.revision != after.revision:
            moved |= _required(built[0]) ^ _required(built[1])
            owners = {module: name for name in moved for each in built for module in modules_of(each, {name})}
            moved |= {revision.package for revision in (before.revision, after.revision) if revision}
        labels = ("before", "after") if before.revision == after.revision else (str(before), str(after))
        sides = [
            Side(label, point, change.benchmark, self.runner) for label, point in zip(labels, step.pair, strict=True)
        ]
        suspects = {module for each in built for module in modules_of(each, moved)}
        return Question(sides, suspects, change, memory=change.unit == "bytes", owners=owners)

    def _flag(self, question: Question, found: Explanation) -> None:
        """Add the flags that help, or a note that none does."""
        from bisect_perf.explain.xla_defaults import defaults  # Few searches need protobuf, which is slow to import.

        fast, slow = (side.point for side in question.sides)
        changed = differing(defaults(self.runner.build(fast)), defaults(self.runner.build(slow)), slow.device)
        listed = (
            f for p in profiles().values() if p.companion and p.companion.name == question.runtime for f in p.flags
        )
        if not (flags := list(dict.fromkeys([*changed, *listed]))):
            found["notes"].append("No XLA flag was tried, since none has another default in the two builds.")
            return
        try:
            flag = self.sampler.serve(helpful_flags(slow, question.sides[-1].benchmark, flags, self.settings))
        except OutOfTime:
            found["notes"].append(
                f"--budget ran out before it was known whether these XLA flags help: {some(flags, 6)}."
            )
            return
        if flag:
            found["flag"] = flag
        else:
            found["notes"].append(
                f"No XLA flag helps. These were tried, since their defaults changed: {some(flags, 6)}."
            )

    def with_flags(self, step: Step, explanation: Explanation) -> Explanation:
        """Where jaxlib moves in a slowdown, set back the XLA flags whose defaults changed."""
        found: Explanation = {**explanation, "notes": [*explanation["notes"]]}
        try:
            question = self._question(step, step.largest)
            if question.runtime and not question.backwards and found.get("phase") != "import" and "flag" not in found:
                self._flag(question, found)
        except Exception as error:
            found["notes"] += [f"No XLA flag was tried: {cause_of(error)}."] if "phases" in found else []
        return {**found, "summary": summary(found)} if "flag" in found else found

    def with_reproducer(self, step: Step, explanation: Explanation, budget: Budget) -> Explanation:
        """Where jaxlib moves, find the smallest part of the program that shows the step by itself."""
        if not (attached := explanation.get("attached")) or not attached["parts"]:
            return explanation
        self.announce("trying a reproducer without the model")
        change, order = step.largest, -1 if step.largest.ratio < 1 else 1
        pairs = (pair for pair in (step.pair, *reversed(step.enclosing)) if all(map(_has_released_jax, pair)))
        longest = max((each.seconds for each in self.sampler.samples if each.point in step.pair), default=0.0)
        limits = replace(self.sampler.limits, seconds=2 * longest)
        try:
            if not (pair := next(pairs, None)):
                raise MeasureError("it would have to pin a commit of jax")
            fast, slow = map(self.runner.build, pair[::order])
            with self.cache.scratch() as folder:
                trial = Trial((fast, slow), change.factor, folder, limits, budget)
                shown, (script, *hlo) = trial.smallest(attached["parts"], compiling=explanation["phase"] == "compiling")
        except Exception as error:
            why = "--budget ran out" if isinstance(error, OutOfTime) else cause_of(error)
            return {
                **explanation,
                "notes": [*explanation["notes"], f"No script was made that shows it without your code, since {why}."],
            }
        files = dict(zip(("reproducer.py", "before.hlo", "after.hlo"), (script, *hlo[::order]), strict=True))
        found: Explanation = {**explanation, "reproducer": shown, "attached": {"files": files, "parts": []}}
        return {**found, "summary": summary(found)}

    def _look_inside(self, step: Step, change: Change, budget: Budget) -> tuple[Explanation, _Ending]:
        grown = growth(self.sampler.samples, step.pair, change.benchmark)
        known: Explanation = {"format": FORMAT, "growth": grown} if grown else {"format": FORMAT}
        try:
            explainer = Explainer(self._question(step, change), self.sampler.limits, budget)
            found: Explanation = {**explainer.explain(), **known, "attached": explainer.attached}
        except Exception as error:
            return {**known, "summary": [], "notes": [f"No explanation: {cause_of(error)}."]}, "failed"
        return found, "failed" if explainer.failed else "hurried" if explainer.hurried else "complete"

    def _add_others(self, step: Step, found: Explanation, changes: Sequence[Change], budget: Budget) -> bool:
        """Add the explanations of further benchmarks, where they give another reason. Returns whether all had one."""
        reasons, unexplained = {_reason(found)}, []
        for change in changes:
            other, ending = self._look_inside(step, change, budget)
            if ending == "failed" or not other["phases"]:
                unexplained.append(change.benchmark)
            elif _reason(other) not in reasons:
                reasons.add(_reason(other))
                del other["attached"]
                found.setdefault("others", []).append({**other, "summary": summary(other)})
        if unexplained:
            found["notes"].append(
                f"Not looked into, and so perhaps changed for another reason: {some(unexplained, 5)}."
            )
        return not unexplained

    def _gather(self, step: Step, budget: Budget) -> tuple[Explanation, _Ending]:
        """The benchmark that changed most leads. Of those that do the same work at other sizes, none is looked into."""
        self.announce(f"explaining {stretch(*step.pair)}")
        by_work: dict[str, Change] = {}
        for change in sorted(step.changes, key=lambda each: -each.factor):
            by_work.setdefault(self.runner.workload.benchmark(change.benchmark).code + change.unit, change)
        lead, *others = by_work.values()
        found, ending = self._look_inside(step, lead, budget)
        hurried = "phases" in found and not self._add_others(step, found, others, budget)
        if found.keys() & {"phases", "growth"}:
            found["summary"] = summary(found)
        return found, "hurried" if hurried and ending == "complete" else ending

    def explain(self, step: Step, budget: Budget) -> Explanation:
        """A cached explanation serves, unless it was hurried and there is now much more time. No failure is kept."""
        seconds = budget.left
        key = digest(FORMAT, self.sampler.executor.machine, self.runner.workload.identity, step.pair, step.changes)
        with suppress(OSError, KeyError, TypeError):
            known = None if self.fresh else self.cache.recall("explanations", key)
            # Earlier releases stored failures too, which name no benchmark, and worded the summary otherwise.
            if (
                known
                and "benchmark" in known["explanation"]
                and not (known["hurried"] and seconds > 2 * known["seconds"])
            ):
                found = _stored(known["explanation"])
                return {**found, "summary": summary(found)}
        found, ending = self._gather(step, budget)
        if ending != "failed":
            with suppress(OSError):
                entry = {"explanation": found, "hurried": ending == "hurried", "seconds": seconds}
                self.cache.remember("explanations", key, entry)
        return found
