"""Keeping an anchor's processes at rest between blocks, so that each serves many partners."""

from collections.abc import Collection
from contextlib import ExitStack

from bisect_perf.measure.probing import Limits, Probe
from bisect_perf.model import Point
from bisect_perf.system import processes

_MOST = 32  # A suite has a process for each benchmark. Those beyond these start an anchor for each block.
_SHARE_OF_MEMORY = 4  # Beyond the first, they may hold a quarter of the cap.


class Anchors:
    def __init__(self) -> None:
        self._kept: dict[Probe, ExitStack] = {}

    def find(self, point: Point, names: Collection[str]) -> Probe | None:
        """A process of this point that can time slices of these benchmarks. Those of other points are ended."""
        for probe in list(self._kept):
            if probe.request.environment.point != point or not probe.running.paused:
                self._kept.pop(probe).close()
        return next((probe for probe in self._kept if {*probe.rest["serving"]} >= {*names}), None)

    def keep(self, probe: Probe, stack: ExitStack, limits: Limits) -> None:
        """Take over a process and the stack that ends it, if there is room."""
        needed = self.resident_bytes() + processes.resident_bytes(probe.running.pid)
        fits = not self._kept or not limits.memory or needed <= limits.memory // _SHARE_OF_MEMORY
        if fits and len(self._kept) < _MOST and "serving" in probe.rest:
            self._kept[probe] = stack.pop_all()

    def resident_bytes(self, but: Probe | None = None) -> int:
        return sum(processes.resident_bytes(probe.running.pid) for probe in self._kept if probe is not but)

    def close(self) -> None:
        while self._kept:
            self._kept.popitem()[1].close()
