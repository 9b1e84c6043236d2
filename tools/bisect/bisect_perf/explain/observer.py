"""Running one side's benchmark in untimed processes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bisect_perf.environments.builder import EnvironmentBuilder
from bisect_perf.errors import MeasureError
from bisect_perf.explain.observation import Observation, Tally, read_observation, read_tally
from bisect_perf.explain.sources import Frame, Sources, Suspects
from bisect_perf.measure.probing import Probed, probe
from bisect_perf.measure.runner import Limits, Runner
from bisect_perf.model import Point
from bisect_perf.report.explanation import WindowName
from bisect_perf.system.text import last_line
from bisect_perf.workloads import Workload

_WORKING_SHARE = 0.75
"""Of a process's time. The rest is for reading what it has seen."""


class TooSlow(MeasureError):
    """A process did not report in the time that it had."""


@dataclass(frozen=True)
class Side:
    """A benchmark at a point."""

    label: str
    point: Point
    benchmark: str
    workload: Workload
    runner: Runner

    @property
    def window(self) -> WindowName:
        """The one that the benchmark measures."""
        measure = self.benchmark.partition("(")[0].rpartition(".")[2].lower()
        steady = {
            "script": False,
            "stmt": self.benchmark == self.workload.benchmark("steady"),
            "builtin": measure.endswith("_run"),
            "suite": bool(re.match("time(?!raw)", measure)),
        }
        return "steady" if steady[self.workload.kind] else "first"


class Observer:
    def __init__(self, workshop: EnvironmentBuilder, side: Side, suspects: Suspects) -> None:
        self._cache, self._side = workshop.cache, side
        self._environment = workshop.environment(side.point)
        self.sources = Sources(self._environment, side.workload, suspects)

    def _run(self, limits: Limits, **wishes: bool) -> tuple[Probed, Callable[[str, int], Frame]]:
        side = self._side
        if limits.seconds <= 0:
            raise TooSlow("no time was left")
        with side.runner.staged(self._environment) as (staged, folder):
            request = {
                **staged,
                **wishes,
                "action": "inspection",
                "kind": side.workload.kind,
                "name": side.benchmark,
                "steady": side.window == "steady",
                "seconds": _WORKING_SHARE * limits.seconds,
            }
            probed = probe(
                self._environment,
                self._cache,
                request,
                cwd=folder,
                timeout=limits.seconds,
                timed=False,
                memory_cap=limits.memory,
            )
        if not probed.of("observation"):
            if probed.finished.ending == "timed out":
                raise TooSlow(f"{side.label} ran out of time under inspection, after {limits.seconds:.1f} s")
            said = "".join(event["text"] for event in probed.of("failure")) or probed.finished.output
            why = last_line(said.replace(str(self._cache.root), "…")) or f"exit status {probed.finished.status}"
            raise MeasureError(f"{side.label} fails under inspection ({why})")
        home = Path(staged["entry"]).parent if side.workload.kind in ("builtin", "suite") else folder
        return probed, partial(self.sources.frame, staged=home)

    def watch(self, limits: Limits, *, memory: bool, clocks: bool) -> Observation:
        """With `memory` it follows the peak, and with `clocks` what the script times itself."""
        execution = self._side.window == "steady" or self._side.workload.kind == "script"
        probed, frame = self._run(limits, counting=False, memory=memory, clocks=clocks, execution=execution)
        return read_observation(probed.of("observation")[0], probed.of("operation"), self.sources, frame)

    def count(self, limits: Limits) -> Tally:
        probed, frame = self._run(limits, counting=True)
        return read_tally(probed.of("observation")[0], frame)
