"""How one benchmark's revisions compare, from all its rounds and tests.

Hardware changes ratios, and a blend of two machines would show steps that neither has. So each machine's results are
fitted alone, and the change between two neighbours is that of one machine.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from bisect_perf.stats.levels import Difference, Levels, connected, fit, joined
from bisect_perf.tracking.lock_table import LockTable
from bisect_perf.tracking.pairs import Estimate, Pair, Round, Timing, Verdict
from bisect_perf.tracking.rounds import Couple


def _standing(verdict: Verdict) -> tuple[bool, float]:
    """Of several tests, a confirming one counts, and else the one that looked for the smallest change."""
    return verdict.confirmed, -verdict.min_change


def _revisions(row: Round | Pair) -> Iterable[str]:
    return row.costs if isinstance(row, Round) else (row.before, row.after)


def _connected(rows: Iterable[Round | Pair]) -> dict[str, frozenset[str]]:
    return connected(_revisions(row) for row in rows if isinstance(row, Round) or row.verdict.ratio)


def _estimate(levels: Levels, before: int, after: int) -> Estimate:
    ratio, reach = math.exp(levels.logs[after] - levels.logs[before]), math.exp(levels.margin(before, after))
    return Estimate(ratio, (ratio / reach, ratio * reach if reach < math.inf else None))


class _Machine:
    """One machine's rounds and tests. A revision is known by its place in the history."""

    def __init__(self, name: str, rows: Sequence[Round | Pair], places: Mapping[str, int]) -> None:
        self.name, self.rounds, self._places = name, [row for row in rows if isinstance(row, Round)], places
        tests = sorted((row for row in rows if isinstance(row, Pair)), key=lambda row: _standing(row.verdict))
        self.verdicts = {(row.before, row.after): row.verdict for row in tests}
        self.parts = [sorted(places[key] for key in part) for part in set(_connected(rows).values())]

    @cached_property
    def levels(self) -> Levels:
        rounds = [{self._places[key]: math.log(cost) for key, cost in each.costs.items()} for each in self.rounds]
        differences = [
            Difference(self._places[before], self._places[after], math.log(estimate.ratio), estimate.width / 2)
            for (before, after), verdict in self.verdicts.items()
            if (estimate := verdict.estimate)
        ]
        return fit(len(self._places), rounds, differences)

    @property
    def shortcoming(self) -> tuple[int, float]:
        """It is least for the machine that compared the most revisions, and then for the most precise one."""
        longest = max(self.parts, key=len, default=[])
        return -len(longest), max((self.levels.margin(longest[0], place) for place in longest), default=0)

    def shows(self, verdict: Verdict | None, before: int, after: int) -> bool:
        """Whether the ratio has bounds here, and clearly goes the way of a confirmed change if there is one."""
        low, high = _estimate(self.levels, before, after).interval
        if high and verdict and verdict.confirmed and verdict.ratio:
            return low > 1 if verdict.ratio > 1 else high < 1
        return high is not None

    def timing(self, couple: Couple) -> Timing:
        """That of the rounds that compared the two most directly."""
        shared = [(len(each.costs.keys() & couple), each.timing) for each in self.rounds]
        most = max((count for count, _ in shared), default=0)
        return "in turn" if (most, "in turn") in shared else "paired"


class Comparisons:
    """Each row comes with the name of its machine. A `preferred` machine goes before a better one."""

    def __init__(self, rows: Iterable[tuple[str, Round | Pair]], table: LockTable, preferred: str = "") -> None:
        by_machine: dict[str, list[Round | Pair]] = defaultdict(list)
        for name, row in rows:
            if all(key in table for key in _revisions(row)):
                by_machine[name].append(row)
        self._parts = _connected([row for own in by_machine.values() for row in own])
        self.keys, self._preferred = sorted(self._parts, key=table.rank), preferred
        self._places = {key: place for place, key in enumerate(self.keys)}
        self._machines = [_Machine(name, own, self._places) for name, own in sorted(by_machine.items())]
        self.rounds = [each for machine in self._machines for each in machine.rounds]

    def verdict(self, before: str, after: str) -> Verdict | None:
        verdicts = (machine.verdicts.get((before, after)) for machine in self._machines)
        return max(filter(None, verdicts), key=_standing, default=None)

    def comparable(self, key: str) -> frozenset[str]:
        return self._parts.get(key, frozenset())

    @cached_property
    def _ranked(self) -> list[_Machine]:
        return sorted(self._machines, key=lambda each: (each.name != self._preferred, each.shortcoming))

    @property
    def machines(self) -> list[str]:
        """Their names, beginning with the one that gives most of the ratios."""
        return [each.name for each in self._ranked]

    @cached_property
    def _choices(self) -> list[tuple[int, int, int]]:
        """The rank of a machine and the places of two revisions that it compared, in the order of preference."""
        choices = (
            (new - old, not machine.shows(self.verdict(self.keys[old], self.keys[new]), old, new), rank, old, new)
            for rank, machine in enumerate(self._ranked)
            for part in machine.parts
            for old, new in pairwise(part)
        )
        return [choice[2:] for choice in sorted(choices)]

    @cached_property
    def _levels(self) -> Levels:
        return joined([machine.levels for machine in self._ranked], self._choices)

    def log(self, key: str) -> float:
        """It has meaning only beside those of the `comparable` revisions."""
        return float(self._levels.logs[self._places[key]])

    def between(self, before: str, after: str) -> Estimate | None:
        """The cost at `after` over that at `before`, if they can be compared."""
        if after not in self.comparable(before):
            return None
        estimate = _estimate(self._levels, self._places[before], self._places[after])
        if estimate.width == math.inf and (verdict := self.verdict(before, after)):
            return Estimate(estimate.ratio, verdict.interval)  # Where one side timed out, it has a bound on the other.
        return estimate

    def by_machine(self, before: str, after: str) -> dict[str, Estimate]:
        """What each machine that compared the two has measured by itself."""
        places = self._places[before], self._places[after]
        able = (each for each in self._machines if any({*places} <= {*part} for part in each.parts))
        return {machine.name: _estimate(machine.levels, *places) for machine in able}

    def source(self, before: str, after: str) -> tuple[str, Timing]:
        """The machine whose ratio stands for two neighbours that can be compared, and how it timed them."""
        spanning = (rank for rank, old, new in self._choices if old <= self._places[before] < new)
        machine = self._ranked[next(spanning)]
        return machine.name, machine.timing((before, after))
