"""Conducting processes that live at one time. `probe/turns.py` is the other half.

1. All do their untimed work side by side, until each rests before its first measure.
2. A measure that happens once is taken by each in a random order, or by all at once. Then they go on to the next.
3. The benchmarks that can be repeated are timed in short slices, one process at a time, in a new order each round.

No order depends on which process was ready first, since that would tell the points apart.
"""

import math
import random
import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bisect_perf.measure.probing import CORES, Limits, Probe
from bisect_perf.model import Method
from bisect_perf.system import processes

_MOST_ROUNDS = 25  # By then, what differs between processes outweighs what differs between slices.
_FEWEST_ROUNDS = 3  # The fewest whose median withstands one stray.
_SLICING_SECONDS = 0.3  # For each process and benchmark, which is about what timing it alone takes.
_SLOW_ROUND_SECONDS = 1.0  # For each process. A call this slow is its own average, so it is made only once.


@dataclass(frozen=True)
class Company:
    """`methods` has the benchmarks by the probe's names, in the order in which a process takes them."""

    probes: Sequence[Probe]
    methods: Mapping[str, Method]
    limits: Limits

    def _await(self, probes: Sequence[Probe]) -> None:
        memory = self.limits.memory and self.limits.memory // len(self.probes)
        seconds = self.limits.seconds * crowding(len(self.probes), self.methods)
        processes.watch([probe.running for probe in probes], seconds, memory)

    def _wake(self, probes: Sequence[Probe], orders: Mapping[str, object] | None = None) -> None:
        for probe in probes:
            probe.wake(orders)
        self._await(probes)

    def take_turns(self) -> None:
        """Go on until every process has ended, or is ready for slices."""
        self._await(self.probes)
        while waiting := [probe for probe in self.probes if probe.running.paused and "serving" not in probe.rest]:
            # One that rests without awaiting a turn has just had one, or the workload has stopped it.
            if between := [probe for probe in waiting if "turn" not in probe.rest]:
                self._wake(between)
                continue
            name = min((probe.rest["turn"] for probe in waiting), key=list(self.methods).index)
            due, method = [probe for probe in waiting if probe.rest["turn"] == name], self.methods[name]
            if method == "one core":
                core = random.choice(CORES)
                for probe in due:
                    probe.move_to(core)
            # The first to run may pay for cold memory, and an anchor that always went first would seem slower.
            random.shuffle(due)
            for awake in [[probe] for probe in due] if method == "in turn" else [due]:
                self._wake(awake, {"stay": method == "one core"})

    def _rounds(self, count: int) -> Iterator[int]:
        started = time.monotonic()
        for done in range(_MOST_ROUNDS):
            spent = (time.monotonic() - started) / count
            if spent > (_SLICING_SECONDS if done >= _FEWEST_ROUNDS else _SLOW_ROUND_SECONDS):
                return
            yield done

    def slice(self, name: str) -> list[float | None]:
        """Each process's cost over the first one's: the median over the rounds. It is None where there is none."""
        taken: list[list[float]] = [[] for _ in self.probes]
        serving = [place for place, probe in enumerate(self.probes) if name in probe.rest.get("serving", ())]
        for turn in self._rounds(len(serving)) if serving else ():
            for place in random.sample(serving, len(serving)):
                probe = self.probes[place]
                if CORES:  # Cores differ in speed from moment to moment, so a round's slices all begin on one.
                    probe.move_to(CORES[turn % len(CORES)])
                self._wake([probe], {"slice": name})
                taken[place] += [seconds] if (seconds := probe.rest.get("slice")) else []
        ratios = ([own / first for own, first in zip(each, taken[0], strict=False)] for each in taken)
        return [statistics.median(each) if each else None for each in ratios]

    def finish(self, staying: Probe | None = None) -> None:
        """Have the processes send the values of their slices, and let all but one end."""
        self._wake(self.probes, {"report": True})
        while resting := [probe for probe in self.probes if probe.running.paused and probe is not staying]:
            self._wake(resting)


def crowding(count: int, methods: Mapping[str, Method]) -> int:
    """How many times longer a process may take because it has company."""
    return count if "one core" in methods.values() else math.ceil(count / (len(CORES) or 2))
