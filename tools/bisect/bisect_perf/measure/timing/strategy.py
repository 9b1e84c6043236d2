"""What the rest of the package may ask of a way of timing."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Protocol

from bisect_perf.measure.probing import Probe
from bisect_perf.model.samples import Measured, Method, Work
from bisect_perf.system.limits import cores

Wake = Callable[[Sequence[Probe], Mapping[str, object]], None]
"""Wakes some processes with these orders, and returns when each rests again or has ended."""


class Strategy(Protocol):
    """An instance times one benchmark in one block. A strategy subclasses this, and so inherits the defaults."""

    name: ClassVar[Method]
    work: ClassVar[Work | None] = None
    """What the benchmark must be seen to do, in its trial runs and in every process that is timed this way."""
    is_sliced: ClassVar[bool] = False
    """Whether a process times short slices on request, for as long as it is wanted. Otherwise it has one turn."""
    own_clock: ClassVar[bool] = False
    """Whether a process's clock stands still while it waits for a core."""

    @staticmethod
    def suits(trials: Sequence[Measured], smallest: float) -> bool:
        """Is it worth using for a benchmark with these trial runs, to find a step whose log is `smallest`?"""
        return True

    @staticmethod
    def crowding(processes: int) -> int:
        """How many times longer a process may take because it is not alone."""
        return math.ceil(processes / cores())

    def time(self, probes: Sequence[Probe], measure: str, wake: Wake) -> None:
        """Have those of the processes that await the measure take it. The first is the reference, if there is one."""
        ...

    def reference_value(self, probe: Probe, value: float, at_reference: float) -> float:
        """The reference process's value at the time when this one took its own, or 0 if they were not paired."""
        return 0.0


def due(probes: Sequence[Probe], measure: str) -> list[Probe]:
    """In a random order: the first may pay for cold memory, and one that always went first would seem slower."""
    waiting = [probe for probe in probes if probe.awaits(measure)]
    return random.sample(waiting, len(waiting))
