"""Conducting processes that live at one time. `probe/turns.py` is the other half.

1. All do their untimed work side by side, until each rests before its first measure.
2. Each measure that happens once is taken by all, as its strategy has it. Then they go on to the next.
3. The measures that can be repeated are timed in slices.

No order depends on which process was ready first, since that would tell the points apart.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bisect_perf.measure.probing import Limits, Probe
from bisect_perf.measure.timing.in_turn import InTurn
from bisect_perf.measure.timing.strategy import Strategy
from bisect_perf.model.samples import PAIRED, Measured, OverLimit, Sample, Skipped, has_failed, measured
from bisect_perf.system import processes

Strategies = Mapping[str, Strategy]
"""By the probe's names for the measures, in the order in which a process takes them."""


def request_for(strategies: Strategies) -> dict[str, Any]:
    """What a process is told of how it will be timed."""
    return {"timing": {name: {"is_sliced": s.is_sliced, "own_clock": s.own_clock} for name, s in strategies.items()}}


def _is_sound(sample: Sample, strategy: Strategy) -> bool:
    """Does it mean what it would if its process had run alone? A timeout does, and another try must not hide it."""
    if isinstance(sample, OverLimit):
        return sample.limit == "time"
    if strategy.work is None or isinstance(sample, Skipped):
        return True
    return isinstance(sample, Measured) and sample.work == strategy.work


@dataclass(frozen=True)
class Group:
    probes: Sequence[Probe]
    strategies: Strategies
    limits: Limits

    @property
    def _crowding(self) -> int:
        return max(each.crowding(len(self.probes)) for each in (InTurn(), *self.strategies.values()))

    def _await(self, probes: Sequence[Probe]) -> None:
        memory = self.limits.memory and self.limits.memory // len(self.probes)
        processes.watch([probe.running for probe in probes], self.limits.seconds * self._crowding, memory)

    def _wake(self, probes: Sequence[Probe], orders: Mapping[str, object] | None = None) -> None:
        for probe in probes:
            probe.wake(orders)
        self._await(probes)

    def run(self, staying: Probe | None = None) -> None:
        """Take every measure, and let all the processes end, except the one that is `staying` to be timed again."""
        self._await(self.probes)
        while waiting := [probe for probe in self.probes if probe.running.paused and "serving" not in probe.rest]:
            # One that rests without awaiting a turn has just had one, or the workload has stopped it.
            if between := [probe for probe in waiting if "turn" not in probe.rest]:
                self._wake(between)
            else:
                name = min((probe.rest["turn"] for probe in waiting), key=list(self.strategies).index)
                self.strategies[name].time(self.probes, name, self._wake)
        for name, strategy in self.strategies.items():
            if strategy.is_sliced:
                strategy.time(self.probes, name, self._wake)
        self._wake(self.probes, {"report": True})
        while resting := [probe for probe in self.probes if probe.running.paused and probe is not staying]:
            self._wake(resting)

    def as_timed(self, read: Sequence[Sequence[Sample]], strategies: Strategies) -> list[list[Sample]]:
        """Each process's sound samples, with how they were timed. Here, `strategies` go by the benchmarks' names."""
        sound = [[sample for sample in each if _is_sound(sample, strategies[sample.benchmark])] for each in read]
        # A process that has failed one measure because it was not alone may have failed the others for that too.
        sound = [each if len(each) == len(strategies) else [s for s in each if not has_failed(s)] for each in sound]
        at_reference = {sample.benchmark: sample.value for sample in measured(sound[0])}

        def timed(probe: Probe, sample: Sample) -> Sample:
            if isinstance(sample, OverLimit):
                return replace(sample, value=sample.value / self._crowding, seconds=sample.seconds / self._crowding)
            if not isinstance(sample, Measured):
                return sample
            strategy = strategies[sample.benchmark]
            reference = strategy.reference_value(probe, sample.value, at_reference.get(sample.benchmark, 0.0))
            is_as_planned = bool(reference) or strategy.name not in PAIRED
            return replace(sample, method=strategy.name, reference=reference) if is_as_planned else sample

        return [[timed(probe, sample) for sample in each] for probe, each in zip(self.probes, sound, strict=True)]
