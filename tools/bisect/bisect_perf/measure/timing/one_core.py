"""All at once on one core, which the kernel hands round every few milliseconds, so that all meet the same machine.

It costs a process for the reference and idles the other cores, but shows small steps in work that happens only once.
"""

import random
from collections.abc import Sequence

from bisect_perf.measure.probing import CORES, Probe
from bisect_perf.measure.timing.strategy import Strategy, Wake, due


class OneCore(Strategy):
    name, work, own_clock = "one core", "one busy thread", True

    @staticmethod
    def crowding(processes: int) -> int:
        return processes

    def time(self, probes: Sequence[Probe], measure: str, wake: Wake) -> None:
        core, waiting = random.choice(CORES), due(probes, measure)
        for probe in waiting:
            probe.move_to(core)
        wake(waiting, {"stay": True})

    def reference_value(self, probe: Probe, value: float, at_reference: float) -> float:
        return at_reference
