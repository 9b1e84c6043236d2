"""Keeping reference processes at rest between blocks, so that each serves many partners."""

from collections.abc import Collection
from contextlib import ExitStack

from bisect_perf.measure.probing import Limits, Probe
from bisect_perf.model import Point
from bisect_perf.system import processes

_MOST = 32  # A suite has a process for each benchmark. Those beyond these start a reference for each block.
_MOST_GROWTH = 1.5  # A benchmark that keeps what each call makes would fill the memory, so it starts anew.
_SHARE_OF_MEMORY = 4  # Beyond the first, they may hold a quarter of the cap.


class References:
    def __init__(self) -> None:
        self._kept: dict[Probe, tuple[ExitStack, int]] = {}  # What ends each, and the bytes that it held at first.

    def find(self, point: Point, names: Collection[str]) -> Probe | None:
        """A process of this point that can time slices of these benchmarks. Those of other points are ended."""
        for probe, (_, at_first) in list(self._kept.items()):
            has_grown = processes.resident_bytes(probe.running.pid) > _MOST_GROWTH * at_first
            if probe.request.environment.point != point or not probe.running.paused or has_grown:
                self._kept.pop(probe)[0].close()
        return next((probe for probe in self._kept if {*probe.rest["serving"]} >= {*names}), None)

    def keep(self, probe: Probe, stack: ExitStack, limits: Limits) -> None:
        """Take over a process and the stack that ends it, if there is room."""
        size = processes.resident_bytes(probe.running.pid)
        fits = not self._kept or not limits.memory or self.resident_bytes() + size <= limits.memory // _SHARE_OF_MEMORY
        if fits and len(self._kept) < _MOST and "serving" in probe.rest:
            self._kept[probe] = (stack.pop_all(), size)

    def resident_bytes(self, but: Probe | None = None) -> int:
        return sum(processes.resident_bytes(probe.running.pid) for probe in self._kept if probe is not but)

    def close(self) -> None:
        while self._kept:
            self._kept.popitem()[1][0].close()
