"""Making paired samples comparable, and choosing the anchor that they are paired with.

A paired process yields its cost over that of the anchor, which was timed together with it, so whatever slowed the
machine at that moment cancels. That ratio, times one fixed level for the anchor, is a cost like any other. The coins
never choose an anchor, and a level is fixed before any bet on it, so the error bound is that of unpaired samples.
"""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from bisect_perf.model import PAIRED, Method, Point, Sample
from bisect_perf.search.requests import Settings


class Pairing:
    def __init__(self, settings: Settings, anchor: Point) -> None:
        self.anchor, self._methods = anchor, dict(settings.methods)
        self._levels: dict[tuple[Point, str], float] = {}

    def methods(self, benchmarks: Sequence[str]) -> tuple[tuple[str, Method], ...]:
        return tuple((name, self._methods[name]) for name in benchmarks if name in self._methods)

    def paired(self, benchmarks: Sequence[str]) -> list[str]:
        return [name for name, method in self.methods(benchmarks) if method in PAIRED]

    def review(self, samples: Sequence[Sample]) -> set[str]:
        """The benchmarks that could not be timed as planned. From now on they are timed in turn."""
        valued = (sample for sample in samples if not sample.error and not sample.lower_bound)
        broken = {s.benchmark for s in valued if s.method != self._methods.get(s.benchmark, s.method)}
        self._methods = {name: method for name, method in self._methods.items() if name not in broken}
        return broken

    @property
    def anchors(self) -> list[Point]:
        """The present one, and those before it."""
        return list(dict.fromkeys([self.anchor, *(anchor for anchor, _ in self._levels)]))

    def has_level(self, benchmark: str) -> bool:
        return (self.anchor, benchmark) in self._levels

    def levelled(self, sample: Sample, at_anchor: Sequence[Sample]) -> Sample:
        """The sample with `beside` as a multiple of the anchor's level: how much slower the machine was at that moment.

        A new anchor takes its level from its values beside earlier ones, which keeps them all on one scale.
        """
        if not sample.beside:
            return sample
        key = (self.anchor, sample.benchmark)
        if key not in self._levels:
            earlier = [self.value(each) for each in at_anchor if each.beside]
            unpaired = [each.value for each in at_anchor if not each.lower_bound]
            self._levels[key] = statistics.median(earlier) if earlier else min([sample.beside, *unpaired])
        return replace(sample, beside=sample.beside / self._levels[key])

    def value(self, levelled: Sample) -> float:
        """Once a benchmark is timed in turn, its paired samples count by their own values too, like the later ones."""
        return (
            levelled.value / levelled.beside
            if levelled.beside and levelled.benchmark in self._methods
            else levelled.value
        )
