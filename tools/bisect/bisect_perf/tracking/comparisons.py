"""How one benchmark's revisions compare, from all its rounds and tests. A ratio is taken to hold on any machine."""

import math
from collections.abc import Iterable
from functools import cached_property

from bisect_perf.stats.levels import Difference, Levels, connected, fit
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.pairs import Estimate, Pair, Round, Verdict


class Comparisons:
    """Each row comes with the name of its machine."""

    def __init__(self, rows: Iterable[tuple[str, Round | Pair]], table: LockTable) -> None:
        self.rounds: list[tuple[str, Round]] = []
        self._tests: dict[tuple[str, str], tuple[str, Verdict]] = {}
        for machine, row in rows:
            if isinstance(row, Round):
                self.rounds += [(machine, row)] * all(key in table for key in row.costs)
            elif row.before in table and row.after in table:
                earlier, own = self.verdict(row.before, row.after), row.verdict
                if not earlier or (own.confirmed, -own.min_change) >= (earlier.confirmed, -earlier.min_change):
                    self._tests[row.before, row.after] = machine, row.verdict
        with_ratio = (couple for couple, (_, verdict) in self._tests.items() if verdict.ratio)
        self._parts = connected([*(each.costs for _, each in self.rounds), *with_ratio])
        self.keys = sorted(self._parts, key=table.rank)
        self._places = {key: place for place, key in enumerate(self.keys)}

    def verdict(self, before: str, after: str) -> Verdict | None:
        return self._tests[before, after][1] if (before, after) in self._tests else None

    def comparable(self, key: str) -> frozenset[str]:
        return self._parts.get(key, frozenset())

    @cached_property
    def _levels(self) -> Levels:
        rounds = [{self._places[key]: math.log(cost) for key, cost in each.costs.items()} for _, each in self.rounds]
        differences = [
            Difference(
                self._places[before],
                self._places[after],
                math.log(verdict.ratio),
                Estimate(verdict.ratio, verdict.interval).width / 2,
            )
            for (before, after), (_, verdict) in self._tests.items()
            if verdict.ratio
        ]
        return fit(len(self.keys), rounds, differences)

    def log(self, key: str) -> float:
        """It has meaning only beside those of the `comparable` revisions."""
        return float(self._levels.logs[self._places[key]])

    def between(self, before: str, after: str) -> Estimate | None:
        """The cost at `after` over that at `before`, if they can be compared."""
        if after not in self.comparable(before):
            return None
        log, margin = self.log(after) - self.log(before), self._levels.margin(self._places[before], self._places[after])
        if margin < math.inf:
            return Estimate(math.exp(log), (math.exp(log - margin), math.exp(log + margin)))
        verdict = self.verdict(before, after)  # Where one side timed out, it has a bound on the other.
        return Estimate(math.exp(log), verdict.interval if verdict else (0.0, None))

    def source(self, before: str, after: str) -> tuple[str, str]:
        """The machine that compared two revisions most directly, and how it timed them."""
        shared = [(len({before, after} & each.costs.keys()), machine, each.timing) for machine, each in self.rounds]
        most = max((count for count, _, _ in shared), default=0)
        closest = [(machine, timing) for count, machine, timing in shared if count == most]
        machine, _ = self._tests.get((before, after)) or closest[-1]
        return machine, "in turn" if any(timing == "in turn" for _, timing in closest) else "paired"
