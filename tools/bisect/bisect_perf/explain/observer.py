"""Running one side's benchmark in untimed processes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bisect_perf.errors import MeasureError
from bisect_perf.explain.observation import CallCounts, Observation, read_call_counts, read_observation
from bisect_perf.explain.sources import Frame, Sources, Suspects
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
        return "steady" if self.runner.workload.is_steady(self.benchmark) else "first"


class Observer:
    def __init__(self, side: Side, suspects: Suspects) -> None:
        self._side, self._environment = side, side.runner.build(side.point)
        self.sources = Sources(self._environment, side.runner.workload, suspects)

    def _run(self, limits: Limits, **watched: bool) -> tuple[Outcome, Callable[[str, int], Frame]]:
        side = self._side
        if limits.seconds <= 0:
            raise TooSlow("no time was left")
        what = {**watched, "steady": side.window == "steady", "seconds": _WORKING_SHARE * limits.seconds}
        outcome, root = side.runner.inspect(side.point, side.benchmark, limits, what)
        if not outcome.of("observation"):
            if outcome.finished.ending == "timed out":
                raise TooSlow(f"{side.label} ran out of time under inspection, after {limits.seconds:.1f} s")
            said = "".join(event["text"] for event in outcome.of("failure")) or outcome.finished.output
            why = last_line(outcome.without_cache_paths(said)) or f"exit status {outcome.finished.status}"
            raise MeasureError(f"{side.label} fails under inspection ({why})")
        return outcome, partial(self.sources.frame, staged=root)

    def watch(self, limits: Limits, *, memory: bool, clocks: bool) -> Observation:
        """With `memory` it follows the peak, and with `clocks` what the script times itself."""
        execution = self._side.window == "steady" or self._side.runner.workload.runs_whole
        outcome, frame = self._run(limits, counting=False, memory=memory, clocks=clocks, execution=execution)
        return read_observation(outcome.of("observation")[0], outcome.of("operation"), self.sources, frame)

    def count(self, limits: Limits) -> CallCounts:
        outcome, frame = self._run(limits, counting=True)
        return read_call_counts(outcome.of("observation")[0], frame)
