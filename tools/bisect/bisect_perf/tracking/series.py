"""A benchmark's cost along a history.

Where neighbours were timed in pairs, each revision's cost is the one before it times their ratio. A ratio holds on
any machine, so such a series goes on unbroken when the host changes. Results that have no pairs, such as those of
`asv run`, make a series of their medians on one machine.
"""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bisect_perf.model import PinChange
from bisect_perf.tracking.lock_table import LockTable, lock_moves
from bisect_perf.tracking.pairs import Estimate, Pair, pair_files
from bisect_perf.tracking.records import Record
from bisect_perf.tracking.results import recorded_benchmarks
from bisect_perf.workloads.catalogue import Details, is_whole_run

NOISE = {"seconds": 2.5, "ratio": 5.0, "bytes": 1.25}
"""For each unit, a factor that a busy host alone does not move an unpaired value by."""
_WORTH_A_TEST = 1.2  # The default of --min-change, for pairs that a sweep ended without testing.
_AS_GOOD = 1.1  # Costs this close are a tie, which the newer revision wins.


@dataclass(frozen=True)
class Link:
    """From one revision of a series to the next. A confirmed link is a step."""

    before: str
    after: str
    estimate: Estimate
    machine: str
    timing: str
    moves: tuple[PinChange, ...]
    """The pins that moved along with the package."""
    confirmed: bool = False
    unconfirmed: bool = False
    """It looks like a step, and nothing has confirmed or refuted that."""

    @property
    def slower(self) -> bool:
        return self.estimate.ratio > 1

    @property
    def factor(self) -> float:
        return max(self.estimate.ratio, 1 / self.estimate.ratio)


class Level(NamedTuple):
    """Sums over the links up to a revision, so that the difference of two levels describes all that lies between."""

    stretch: int = 0
    """It rises at each gap in the series. Levels in different stretches cannot be compared."""
    log: float = 0.0
    below: float = 0.0
    """The squares of how far each link's interval reaches down from its log, which add up as variances do."""
    above: float = 0.0
    open_below: int = 0
    """How many links have no lower bound."""
    open_above: int = 0

    def past(self, link: Link) -> "Level":
        ratio, (low, high) = link.estimate
        return Level(
            self.stretch,
            self.log + math.log(ratio),
            self.below + (math.log(ratio / low) ** 2 if low else 0),
            self.above + (math.log(high / ratio) ** 2 if high else 0),
            self.open_below + (not low),
            self.open_above + (not high),
        )


@dataclass(frozen=True)
class Series:
    name: str
    """The benchmark's full name in asv."""
    details: Details
    device: str
    paired: bool
    links: Sequence[Link]
    medians: Mapping[str, float]
    """The values that one machine recorded, by revision."""

    @property
    def measured(self) -> str:
        """The benchmark's name in a search."""
        return str(self.details.get("reproducer", {}).get("benchmark", self.name))

    @property
    def title(self) -> str:
        title = self.details.get("reproducer", {}).get("title", self.name)
        return str(title if self.device == "cpu" else f"{title} on a {self.device.upper()}")

    @property
    def unit(self) -> str:
        return str(self.details["unit"])

    @property
    def is_earlier_form(self) -> bool:
        """The benchmark has been edited since, so this series gains nothing more."""
        return "earlier_form" in self.details

    @property
    def is_telling(self) -> bool:
        """The whole run's time is of interest only where it saw what the reproducer's own times missed."""
        return not is_whole_run(self.details) or any(link.confirmed for link in self.links)

    @cached_property
    def levels(self) -> dict[str, Level]:
        """By revision, oldest first."""
        levels = {} if self.links else dict.fromkeys(list(self.medians)[-1:], Level())
        for link in self.links:
            levels[link.after] = levels.setdefault(link.before, Level(len(levels))).past(link)
        return levels

    @cached_property
    def values(self) -> dict[str, float]:
        """The levels in the benchmark's unit, each stretch scaled to meet the medians."""
        sign = -1 if self.details.get("reproducer", {}).get("higher_is_better") else 1
        shapes = {key: math.exp(sign * level.log) for key, level in self.levels.items()}
        scales = defaultdict(list)
        for key in shapes.keys() & self.medians.keys():
            scales[self.levels[key].stretch].append(self.medians[key] / shapes[key])
        return {
            key: shapes[key] * statistics.median(scales[level.stretch] or [1]) for key, level in self.levels.items()
        }

    def between(self, before: str, after: str) -> Estimate | None:
        """The later revision's cost over the earlier one's, if links join them. `upgrade.js` does the same sum."""
        old, new = self.levels.get(before), self.levels.get(after)
        if not old or not new or old.stretch != new.stretch:
            return None
        log = new.log - old.log
        low = 0.0 if new.open_below > old.open_below else math.exp(log - math.sqrt(new.below - old.below))
        high = None if new.open_above > old.open_above else math.exp(log + math.sqrt(new.above - old.above))
        return Estimate(math.exp(log), (low, high))

    @property
    def latest(self) -> str:
        return list(self.levels)[-1]

    @property
    def best(self) -> str:
        """The newest of the cheapest revisions, among those that can be compared with the latest."""
        logs = {key: own.log for key, own in self.levels.items() if own.stretch == self.levels[self.latest].stretch}
        return [key for key, log in logs.items() if log <= min(logs.values()) + math.log(_AS_GOOD)][-1]


def pattern_of(all_series: Iterable[Series]) -> str:
    """The `--bench` that selects these. A dot spares the shell a nested quote."""
    return "|".join(f"^{re.escape(series.name)}$".replace("'", ".").replace(r"\.", ".") for series in all_series)


def _moves(table: LockTable, before: str, after: str) -> tuple[PinChange, ...]:
    return tuple(lock_moves(table.point(before), table.point(after)))


def _paired_links(pairs: Sequence[tuple[str, Pair]], table: LockTable) -> Iterator[Link]:
    """The finest unbroken path through the pairs. Where machines have the same pair, the best tested one counts."""
    onward: dict[str, dict[str, tuple[str, Pair]]] = defaultdict(dict)
    for machine, pair in sorted(
        pairs, key=lambda each: (each[1].confirmed, bool(each[1].verdict), len(each[1].ratios))
    ):
        onward[pair.before][pair.after] = machine, pair
    reached = None
    for before in sorted(onward, key=table.rank):
        if reached and table.rank(before) < table.rank(reached):
            continue
        ends = sorted(onward[before], key=table.rank)
        reached = next((end for end in ends if end in onward), ends[-1])
        machine, pair = onward[before][reached]
        estimate = pair.estimate()
        assert estimate
        link = Link(before, reached, estimate, machine, pair.timing, _moves(table, before, reached), pair.confirmed)
        low, high = estimate.interval
        unrefuted = not pair.verdict or low > 1 or (high or math.inf) < 1
        yield replace(link, unconfirmed=not link.confirmed and link.factor >= _WORTH_A_TEST and unrefuted)


def _stands_clear(one: Record, other: Record) -> bool:
    """Noise only adds, so the lowest sample must have moved as well as the median."""
    low, high = sorted((one, other), key=lambda record: record.value)
    noise = NOISE.get(low.unit, math.inf)
    return high.value > noise * low.value and (high.minimum or high.value) > noise * (low.minimum or low.value)


def _unpaired_links(records: Sequence[Record], table: LockTable) -> Iterator[Link]:
    for old, new in pairwise(records):
        estimate, moves = Estimate(new.value / old.value, (0.0, None)), _moves(table, old.version, new.version)
        yield Link(old.version, new.version, estimate, new.machine, "apart", moves, unconfirmed=_stands_clear(old, new))


def read_series(folder: Path, table: LockTable, records: Iterable[Record]) -> list[Series]:
    """One series for each benchmark, size and device, from the results in `folder` and their `records`."""
    benchmarks, files = recorded_benchmarks(folder), pair_files(folder)
    devices = {each.machine: each.device for each in files}
    pairs: dict[tuple[str, str], list[tuple[str, Pair]]] = defaultdict(list)
    for each in files:
        for pair in each.pairs.values():
            is_current = benchmarks.get(pair.benchmark.partition("(")[0], {}).get("version") == pair.version
            if is_current and pair.before in table and pair.after in table and pair.estimate():
                pairs[pair.benchmark, each.device].append((each.machine, pair))
    recorded: dict[tuple[str, str], dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in (record for record in records if record.value > 0):
        recorded[record.name, devices.get(record.machine, "cpu")][record.machine].append(record)

    found = []
    for name, device in sorted(pairs.keys() | recorded.keys()):
        own = pairs[name, device]
        machines = sorted({machine for machine, _ in own} or recorded[name, device])
        longest = max((recorded[name, device][machine] for machine in machines), key=len)
        links = list(_paired_links(own, table) if own else _unpaired_links(longest, table))
        medians = {record.version: record.value for record in longest}
        found.append(Series(name, benchmarks[name.partition("(")[0]], device, bool(own), links, medians))
    return found
