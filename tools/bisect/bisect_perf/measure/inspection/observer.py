"""Running one side's benchmark in untimed processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from bisect_perf.errors import MeasureError
from bisect_perf.measure.inspection.observation import (
    CallCounts,
    Observation,
    Record,
    WindowCosts,
    read_call_counts,
    read_observation,
)
from bisect_perf.measure.inspection.outputs import PRINTED, RESULT, printed_results
from bisect_perf.measure.inspection.sources import Sources, Suspects
from bisect_perf.measure.probing import Limits
from bisect_perf.measure.runner import Runner
from bisect_perf.model import Point
from bisect_perf.report.explanation import WindowName
from bisect_perf.system.text import last_line
from bisect_perf.workloads.outcome import Outcome

_WORKING_SHARE = 0.75
"""The share of its time limit that a process may spend on the workload. It needs the rest to sum up what it saw."""


class TooSlow(MeasureError):
    """A process did not report in the time that it had."""


@dataclass(frozen=True)
class Side:
    """A benchmark at a point."""

    label: str
    point: Point
    benchmark: str
    runner: Runner

    @property
    def window(self) -> WindowName:
        """Which calls the benchmark measures."""
        return "steady" if self.runner.workload.benchmark(self.benchmark).is_steady else "first"

    @property
    def phases(self) -> tuple[str, ...]:
        """The only phases that the benchmark times, if they are known."""
        return self.runner.workload.benchmark(self.benchmark).phases


class Observer:
    def __init__(self, side: Side, suspects: Suspects) -> None:
        self._side, self._environment = side, side.runner.build(side.point)
        self.sources = Sources(self._environment, side.runner.workload, suspects)

    def _run(
        self, limits: Limits, beside: Sequence["Observer"] = (), *, alone: bool = False, **watched: object
    ) -> list[Outcome]:
        side = self._side
        if limits.seconds <= 0:
            raise TooSlow("the time set aside for explanations, or --budget, was used up")
        what = {"steady": side.window == "steady", "seconds": _WORKING_SHARE * limits.seconds, **watched}
        what["memory_limit"] = limits.memory
        sides = [side, *(other._side for other in beside)]
        environments = [each._environment for each in (self, *beside)]
        results = side.runner.inspect(environments, [side.benchmark], limits, what, alone=alone)
        for each, outcome in zip(sides, results, strict=True):
            if not outcome.of("observation"):
                if outcome.finished.ending == "timed out":
                    raise TooSlow(f"{each.label} did not finish under the profiler in {limits.seconds:.1f} s")
                if outcome.memory_bound:
                    raise MeasureError(f"{each.label} runs out of memory under inspection")
                said = "".join(event["text"] for event in outcome.of("failure")) or outcome.finished.output
                why = last_line(outcome.without_cache_paths(said)) or f"exit status {outcome.finished.status}"
                raise MeasureError(f"{each.label} fails under inspection ({why})")
        return results

    def _observation(self, outcome: Outcome) -> Observation:
        frame = partial(self.sources.frame, staged=outcome.root)
        return read_observation(outcome, self.sources, frame)

    def watch(
        self, limits: Limits, beside: Sequence["Observer"] = (), *, memory: bool, clocks: bool, parts: bool
    ) -> list[Observation]:
        """Watch this side, and with it those `beside` it, which must be the same benchmark at other points.

        With `memory` it follows the peak, and with `clocks` what the script times itself. With `parts` it writes
        the programs out for a reproducer.
        """
        execution = self._side.window == "steady" or self._side.runner.workload.runs_whole
        what = {"memory": memory, "clocks": clocks, "execution": execution, "parts": parts}
        results = self._run(limits, beside, alone=False, watch="costs", **what)
        return [observer._observation(result) for observer, result in zip((self, *beside), results, strict=True)]

    def profile(self, limits: Limits, beside: Sequence["Observer"] = (), *, memory: bool) -> list[WindowCosts]:
        """The costs of what the benchmark measures, without the timing of single operations that `watch` adds."""
        results = self._run(limits, beside, alone=True, watch="costs", memory=memory, clocks=False, execution=False)
        window = "first" if memory else self._side.window
        return [each._observation(result).window(window) for each, result in zip((self, *beside), results, strict=True)]

    def record(self, limits: Limits, beside: Sequence["Observer"] = ()) -> list[Record]:
        results = self._run(limits, beside, alone=True, watch="outputs", steady=False)
        return [observer._record(result) for observer, result in zip((self, *beside), results, strict=True)]

    def _record(self, outcome: Outcome) -> Record:
        seen = outcome.of("observation")[0]
        frames = (self.sources.frame(file, line, outcome.root) for file, line in seen["entered"])
        # All the work of a built-in benchmark goes into its result. A user's code may throw its results away.
        is_all = seen["outputs"] and not self._side.runner.workload.is_users
        outputs = {RESULT: seen["outputs"], **({} if is_all else seen["returned"])}
        if self._side.runner.workload.runs_whole:
            outputs[PRINTED] = printed_results(outcome.without_cache_paths(outcome.finished.output))
        return Record(
            frozenset((frame.file, self.sources.function(frame).name) for frame in frames),
            {} if seen["stopped_early"] else {name: leaves for name, leaves in outputs.items() if leaves},
            seen["stopped_early"],
        )

    def count(self, limits: Limits) -> CallCounts:
        (outcome,) = self._run(limits, watch="calls")
        return read_call_counts(outcome.of("observation")[0], partial(self.sources.frame, staged=outcome.root))
