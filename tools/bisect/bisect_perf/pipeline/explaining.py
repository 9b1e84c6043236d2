"""Explaining a search's steps, within a share of its time. Nothing here may fail the search."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distributions
from typing import Literal

from packaging.utils import canonicalize_name

from bisect_perf.environments.builder import Environment
from bisect_perf.errors import BisectPerfError
from bisect_perf.explain.explainer import Explainer, Question
from bisect_perf.explain.flags import helpful_flag
from bisect_perf.explain.observer import Side
from bisect_perf.measure.runner import Runner
from bisect_perf.measure.sampler import Sampler
from bisect_perf.model import Sample, digest, moved_pins, stretch
from bisect_perf.profiles import profiles
from bisect_perf.report.explanation import FORMAT, Explanation
from bisect_perf.report.summary import summary
from bisect_perf.search.requests import Measure, OutOfTime, Settings, drive
from bisect_perf.search.steps import Step
from bisect_perf.system import interrupts
from bisect_perf.system.cache import Cache
from bisect_perf.system.text import last_line

_SHARE = 0.25
"""Explanations may take this share of the time that the search took."""
_WORKING_SHARE = 0.9
"""The processes get this share of an explanation's time, and the rest is for reading what the last one reports."""
_FOR_FLAGS = 2
"""A flag may take this many times an explanation's time besides. Confirming one is half of what a short search does."""
_Ending = Literal["complete", "hurried", "failed"]
"""More time would improve a hurried explanation. One has failed if any of its processes did."""


def modules_of(environment: Environment, packages: Collection[str]) -> set[str]:
    """The top-level modules that some packages install in an environment."""
    revision = environment.point.revision
    found = set(environment.modules if revision and revision.package in packages else ())
    for each in distributions(path=[str(environment.dependencies)]):
        if canonicalize_name(each.name) in packages:
            found |= {file.parts[0].removesuffix(".py") for file in each.files or ()}
    return found


def _required(environment: Environment) -> set[str]:
    """The packages that an environment's revision requires."""
    lines = (line for each in distributions(path=[str(environment.revision)]) for line in each.requires or ())
    return {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for line in lines if "extra" not in line.partition(";")[2]}


def allowance(samples: Sequence[Sample], started: float, deadline: float | None) -> float:
    """The seconds that explanations may take. A resumed search counts the samples that it did not take again."""
    processes: dict[tuple[str, int], float] = defaultdict(float)
    for sample in samples:
        processes[sample.block, sample.run] = max(processes[sample.block, sample.run], sample.seconds)
    now = time.monotonic()
    share = _SHARE * max(now - started, sum(processes.values()))
    return share if deadline is None else min(share, deadline - now)


@dataclass(frozen=True)
class StepExplainer:
    runner: Runner
    sampler: Sampler
    settings: Settings
    cache: Cache
    fresh: bool
    """Whether to pass over cached explanations."""
    announce: Callable[[str], None]

    def _question(self, step: Step) -> Question:
        """Ask about the benchmark that changed most."""
        change = max(step.changes, key=lambda each: max(each.ratio, 1 / each.ratio))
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

    def _try_flags(self, question: Question, found: Explanation, deadline: float) -> bool:
        """Add a flag that helps, if there is one. Returns whether time ran out."""
        flags = [
            f for p in profiles().values() if p.companion and p.companion.name == question.runtime for f in p.flags
        ]
        slow, longest = question.sides[-1], 0.0

        def measure(request: Measure) -> Sequence[Sample]:
            nonlocal longest
            if (started := time.monotonic()) + longest > deadline:
                raise OutOfTime
            samples = self.sampler.measure(request)
            longest = max(longest, time.monotonic() - started)
            return samples

        try:
            if flag := drive(helpful_flag(slow.point, slow.benchmark, flags, self.settings), measure):
                found["flag"] = flag
            elif flags:
                found["notes"].append(f"None of the {len(flags)} XLA flags that were tried was confirmed to help.")
        except OutOfTime:
            found["notes"].append("Time ran out before an XLA flag could be confirmed to help.")
            return True
        return False

    def _gather(self, step: Step, seconds: float) -> tuple[Explanation, _Ending]:
        deadline = time.monotonic() + _WORKING_SHARE * seconds
        try:
            question = self._question(step)
            self.announce(f"explaining {stretch(*step.pair)}")
            explainer = Explainer(question, self.sampler.limits, deadline)
            found, hurried = explainer.explain(), explainer.hurried
            if question.runtime and found["phase"] in ("execution", "compiling") and not question.backwards:
                hurried |= self._try_flags(question, found, deadline + _FOR_FLAGS * seconds)
            ending: _Ending = "failed" if explainer.failed else "hurried" if hurried else "complete"
            return {**found, "summary": summary(found)}, ending
        except Exception as error:
            why = str(error) if isinstance(error, BisectPerfError) else f"{type(error).__name__}: {error}"
            note = f"No explanation: {last_line(why).rstrip('.')}."
            return {"format": FORMAT, "summary": [], "notes": [note]}, "failed"

    def explain(self, step: Step, seconds: float) -> Explanation:
        """A cached explanation serves, unless it was hurried and there is now much more time. No failure is kept."""
        key = digest(FORMAT, self.sampler.executor.machine, self.runner.workload.identity, step.pair, step.changes)
        with suppress(OSError, KeyError, TypeError):
            known = None if self.fresh else self.cache.recall("explanations", key)
            # Earlier releases stored failures too, which name no benchmark, and worded the summary otherwise.
            if (
                known
                and "benchmark" in known["explanation"]
                and not (known["hurried"] and seconds > 2 * known["seconds"])
            ):
                found: Explanation = known["explanation"]
                return {**found, "summary": summary(found)}
        found, ending = self._gather(step, seconds)
        if ending != "failed":
            with suppress(OSError):
                entry = {"explanation": found, "hurried": ending == "hurried", "seconds": seconds}
                self.cache.remember("explanations", key, entry)
        return found

    def explain_all(self, steps: Sequence[Step], seconds: float) -> list[Explanation]:
        """The steps share the time evenly, and each gets what those before it left. After an interrupt, none does."""
        deadline, found = time.monotonic() + seconds, [Explanation() for _ in steps]
        for done, step in enumerate(steps):
            with suppress(KeyboardInterrupt), interrupts.allowed():
                left = (deadline - time.monotonic()) / (len(steps) - done)
                found[done] = self.explain(step, max(left, seconds / len(steps)))
        return found
