"""A benchmark's cost along a history. These are the values that every page and summary shows.

Where revisions were timed together, the values stand in the ratios that were measured, at about the size of one
machine's medians. So a series goes on unbroken when the host changes. Other results, such as those of `asv run`, make a
series of their medians on one machine.
"""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from bisect_perf.model import PinChange
from bisect_perf.tracking.comparisons import Comparisons
from bisect_perf.tracking.lock_table import LockTable, lock_moves
from bisect_perf.tracking.pairs import Estimate, Pair, Round, pair_files
from bisect_perf.tracking.records import Record
from bisect_perf.tracking.results import recorded_benchmarks
from bisect_perf.workloads.catalogue import Details, is_whole_run, title

NOISE = {"seconds": 2.5, "ratio": 5.0, "bytes": 1.25}
"""For each unit, a factor that a busy host alone does not move an unpaired value by."""
WORTH_A_TEST = 1.2  # The default of --min-change, for neighbours that a sweep ended without testing.
_AS_GOOD = 1.1  # Costs this close are a tie, which the newer revision wins.


@dataclass(frozen=True)
class Link:
    """From one revision of a series to the next. A confirmed one is a slowdown or a speed-up."""

    before: str
    after: str
    estimate: Estimate
    machine: str
    timing: str
    moves: tuple[PinChange, ...]
    """The pins that moved along with the package."""
    confirmed: bool = False
    unconfirmed: bool = False
    """It looks like a change, and nothing has confirmed or refuted that."""

    @property
    def slower(self) -> bool:
        return self.estimate.ratio > 1

    @property
    def factor(self) -> float:
        return max(self.estimate.ratio, 1 / self.estimate.ratio)


@dataclass(frozen=True)
class Series:
    name: str
    """The benchmark's full name in asv."""
    details: Details
    device: str
    links: Sequence[Link]
    values: Mapping[str, float]
    """By revision, oldest first, in the benchmark's unit."""
    machine: str
    """The one whose medians give the values their size."""
    comparisons: Comparisons | None = field(default=None, compare=False)

    @property
    def paired(self) -> bool:
        return self.comparisons is not None

    @property
    def measured(self) -> str:
        """The benchmark's name in a search."""
        return str(self.details.get("reproducer", {}).get("benchmark", self.name))

    @property
    def title(self) -> str:
        words = self.details.get("reproducer", {}).get("title") or title(self.details, self.name)
        return str(words if self.device == "cpu" else f"{words} on a {self.device.upper()}")

    @property
    def unit(self) -> str:
        return str(self.details["unit"])

    @property
    def size(self) -> str:
        return self.name.partition("(")[2][:-1].replace("'", "")

    @property
    def higher_is_better(self) -> bool:
        return _sign(self.details) < 0

    @property
    def is_earlier_form(self) -> bool:
        """The benchmark has been edited since, so this series gains nothing more."""
        return "earlier_form" in self.details

    @property
    def is_telling(self) -> bool:
        """The whole run's time is of interest only where it saw what the reproducer's own times missed."""
        return not is_whole_run(self.details) or any(link.confirmed for link in self.links)

    def between(self, before: str, after: str) -> Estimate | None:
        """The cost at `after` over that at `before`, if both have a value. It is unbounded if nothing compared them."""
        if before not in self.values or after not in self.values:
            return None
        compared = self.comparisons and self.comparisons.between(before, after)
        return compared or Estimate((self.values[after] / self.values[before]) ** _sign(self.details), (0.0, None))

    def elsewhere(self, link: Link) -> dict[str, Estimate]:
        """By machine, what others have measured, where that is clearly another ratio."""
        estimates = self.comparisons.by_machine(link.before, link.after) if self.comparisons else {}
        apart = {machine: other for machine, other in estimates.items() if not other.overlaps(link.estimate)}
        low, high = link.estimate.ratio / _AS_GOOD, link.estimate.ratio * _AS_GOOD
        return {machine: other for machine, other in apart.items() if not low < other.ratio < high}

    def is_comparable(self, before: str, after: str) -> bool:
        """Whether both have a value, and nothing but the revision can differ between those."""
        tied = self.comparisons.comparable(before) if self.comparisons else self.values
        return before in self.values and after in tied

    @property
    def latest(self) -> str:
        return list(self.values)[-1]

    @property
    def best(self) -> str:
        """The newest of the cheapest revisions, among those that can be compared with the latest."""
        own = (key for key in self.values if self.is_comparable(key, self.latest))
        costs = {key: self.values[key] ** _sign(self.details) for key in own}
        return [key for key, cost in costs.items() if cost <= min(costs.values()) * _AS_GOOD][-1]


def _sign(details: Details) -> int:
    """The power that turns a value into a cost."""
    return -1 if details.get("reproducer", {}).get("higher_is_better") else 1


def pattern_of(all_series: Iterable[Series]) -> str:
    """The `--bench` that selects these. A dot spares the shell a nested quote."""
    return "|".join(f"^{re.escape(series.name)}$".replace("'", ".").replace(r"\.", ".") for series in all_series)


def _moves(table: LockTable, before: str, after: str) -> tuple[PinChange, ...]:
    return tuple(lock_moves(table.point(before), table.point(after)))


def _paired_links(comparisons: Comparisons, table: LockTable) -> Iterator[Link]:
    for before, after in pairwise(comparisons.keys):
        if estimate := comparisons.between(before, after):
            verdict, (ratio, (low, high)) = comparisons.verdict(before, after), estimate
            confirmed = bool(verdict and verdict.confirmed and verdict.ratio and (verdict.ratio > 1) == (ratio > 1))
            unrefuted = not verdict or low > 1 or (high or math.inf) < 1
            unconfirmed = not confirmed and max(ratio, 1 / ratio) >= WORTH_A_TEST and unrefuted
            machine, timing = comparisons.source(before, after)
            yield Link(before, after, estimate, machine, timing, _moves(table, before, after), confirmed, unconfirmed)


def _scaled(comparisons: Comparisons, by_machine: Sequence[Sequence[Record]], sign: int) -> dict[str, float]:
    """The revisions that can be compared get the size of their medians on the machine that ran most of them."""
    values: dict[str, float] = {}
    for keys in {comparisons.comparable(key) for key in comparisons.keys}:
        shapes = {key: math.exp(sign * comparisons.log(key)) for key in keys}
        scales = [[each.value / shapes[each.version] for each in own if each.version in keys] for own in by_machine]
        most = max(scales, key=len)
        scale = statistics.median(most) if most else 1
        values |= {key: shape * scale for key, shape in shapes.items()}
    return {key: values[key] for key in comparisons.keys}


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
    rows: dict[tuple[str, str], list[tuple[str, Round | Pair]]] = defaultdict(list)
    for each in files:
        for row in each.rows:
            if benchmarks.get(row.benchmark.partition("(")[0], {}).get("version") == row.version:
                rows[row.benchmark, each.device].append((each.machine, row))
    recorded: dict[tuple[str, str], dict[str, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for record in (record for record in records if record.value > 0):
        recorded[record.name, devices.get(record.machine, "cpu")][record.machine].append(record)

    found = []
    for name, device in sorted(rows.keys() | recorded.keys()):
        details, comparisons = benchmarks[name.partition("(")[0]], Comparisons(rows[name, device], table)
        if links := list(_paired_links(comparisons, table)):
            machines = comparisons.machines
            values = _scaled(comparisons, [recorded[name, device][each] for each in machines], _sign(details))
            machine = max(machines, key=lambda each: len(recorded[name, device][each]))
            found.append(Series(name, details, device, links, values, machine, comparisons))
        elif longest := max((own for _, own in sorted(recorded[name, device].items())), key=len, default=None):
            values = {record.version: record.value for record in longest}
            found.append(
                Series(name, details, device, list(_unpaired_links(longest, table)), values, longest[0].machine)
            )
    return found
