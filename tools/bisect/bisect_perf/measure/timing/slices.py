"""Repeated calls, in short slices: one process at a time, in a new order each round, so all meet the same machine."""

import statistics
import time
from collections.abc import Iterator, Sequence

from bisect_perf.measure.probing import CORES, Probe
from bisect_perf.measure.timing.strategy import Strategy, Wake, due
from bisect_perf.model.samples import Measured

_LONGEST_CALL_SECONDS = 0.5  # With longer calls, a round's slices lie too far apart.
_MOST_ROUNDS = 25  # By then, what differs between processes outweighs what differs between slices.
_FEWEST_ROUNDS = 3  # The fewest whose median withstands one stray.
_SLICING_SECONDS = 0.3  # For each process and benchmark, which is about what timing it alone takes.
_SLOW_ROUND_SECONDS = 1.0  # For each process. A call this slow is its own average, so it is made only once.


def _rounds(processes: int) -> Iterator[int]:
    started = time.monotonic()
    for done in range(_MOST_ROUNDS if processes else 0):
        spent = (time.monotonic() - started) / processes
        if spent > (_SLICING_SECONDS if done >= _FEWEST_ROUNDS else _SLOW_ROUND_SECONDS):
            return
        yield done


class Slices(Strategy):
    name, work, is_sliced = "slices", "repeated calls", True

    def __init__(self) -> None:
        self._ratios: dict[Probe, float] = {}  # Each process's cost over the reference's: the median over the rounds.

    @staticmethod
    def suits(trials: Sequence[Measured], smallest: float) -> bool:
        return max(trial.value for trial in trials) <= _LONGEST_CALL_SECONDS

    def time(self, probes: Sequence[Probe], measure: str, wake: Wake) -> None:
        taken: dict[Probe, list[float]] = {probe: [] for probe in probes}
        for turn in _rounds(len(due(probes, measure))):
            for probe in due(probes, measure):
                if CORES:  # Cores differ in speed from moment to moment, so a round's slices all begin on one.
                    probe.move_to(CORES[turn % len(CORES)])
                wake([probe], {"slice": measure})
                taken[probe] += [seconds] if (seconds := probe.rest.get("slice")) else []
        for probe, own in taken.items():
            if ratios := [seconds / first for seconds, first in zip(own, taken[probes[0]], strict=False)]:
                self._ratios[probe] = statistics.median(ratios)

    def reference_value(self, probe: Probe, value: float, at_reference: float) -> float:
        return value / self._ratios[probe] if probe in self._ratios else 0.0
