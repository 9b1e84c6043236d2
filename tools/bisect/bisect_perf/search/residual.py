"""Do the confirmed steps multiply to the ratio of the ends?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bisect_perf.model import Point
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Search
from bisect_perf.stats.noise import Contrast, contrast

Pair = tuple[Point, Point]


@dataclass(frozen=True)
class Residual:
    """One benchmark's ends and steps, turned so that what is sought is a rise."""

    evidence: Evidence
    benchmark: str
    ends: Pair
    steps: Sequence[Pair]
    pooled: bool = False
    """Take points with one program for one point. That may only steer."""

    def _terms(self) -> list[Point]:
        """The points whose levels add up to the remainder, then as many that are taken off."""
        pairs = [self.ends, *(step[::-1] for step in self.steps)]
        taken, added = (
            Counter(self.evidence.programs.same_program(p, self.benchmark)[0] if self.pooled else p for p in side)
            for side in zip(*pairs, strict=True)
        )
        return [*(added - taken).elements(), *(taken - added).elements()]

    def remainder(self) -> Contrast | None:
        """The log of the ratio of the ends that the steps do not explain, if they leave room for any."""
        values = self.evidence.likely if self.pooled else self.evidence.logs
        groups = [values(point, self.benchmark) for point in self._terms()]
        half = len(groups) // 2
        return contrast(groups[:half], groups[half:], self.evidence.settings.smallest) if groups else None

    def balance(self, until: int) -> Search[Contrast | None]:
        """The remainder, after more samples if it could be either nothing or a large step.

        It stops when the search has used `until` processes.
        """
        evidence, smallest = self.evidence, self.evidence.settings.smallest
        while (left := self.remainder()) and evidence.processes < until:
            if left.quantile(0.03) > smallest / 4 or left.quantile(0.99) < 2 * smallest:
                break
            vaguest = [self._terms()[left.least_certain]] * evidence.settings.together
            yield from evidence.measure(vaguest, evidence.with_co_measured(self.benchmark), "looking for more steps")
        return left
