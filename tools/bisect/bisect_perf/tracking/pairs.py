"""What came of timing revisions together, in `results/<history>/<machine>/pairs.jsonl`.

asv's format has no place for that, and asv reads every `.json` file among its results, so this is JSON Lines: a header,
and then a line for each round and each test.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, RootModel

from bisect_perf.system.cache import write_atomically
from bisect_perf.tracking.lock_table import parsed

FILE = "pairs.jsonl"
_Ratio = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Timing = Literal["paired", "in turn"]
Interval = tuple[float, float | None]
"""The ends of a 95% interval. They are 0 and None where the ratio has no bound."""


class Estimate(NamedTuple):
    ratio: float
    interval: Interval

    @property
    def width(self) -> float:
        low, high = self.interval
        return math.log(high / low) if low and high else math.inf

    def overlaps(self, other: "Estimate") -> bool:
        (low, high), (other_low, other_high) = self.interval, other.interval
        return max(low, other_low) <= min(high or math.inf, other_high or math.inf)


@dataclass(frozen=True)
class Verdict:
    """What new runs said of two revisions that seemed to differ by `min_change` percent or more."""

    min_change: float
    confirmed: bool
    ratio: _Ratio | None = None
    interval: Interval = (0.0, None)

    @property
    def estimate(self) -> Estimate | None:
        return Estimate(self.ratio, self.interval) if self.ratio else None


@dataclass
class Row:
    benchmark: str
    version: str
    """The benchmark's version in asv. An edit changes it."""


@dataclass
class Round(Row):
    """One run of each of a few revisions, taken together."""

    timing: Timing
    costs: Annotated[dict[str, _Ratio], Field(min_length=1)]
    """By revision, over the cost of the first."""


@dataclass
class Pair(Row):
    """Two revisions that have had a test. Its ratio is the later one's cost over the earlier one's."""

    before: str
    after: str
    verdict: Verdict


@dataclass
class _PairOfFormat1(Row):
    before: str
    after: str
    timing: Timing = "paired"
    ratios: list[_Ratio] = field(default_factory=list)
    verdict: Verdict | None = None

    def rows(self) -> Iterator[Round | Pair]:
        for ratio in self.ratios:
            yield Round(self.benchmark, self.version, self.timing, {self.before: 1.0, self.after: ratio})
        if self.verdict:
            yield Pair(self.benchmark, self.version, self.before, self.after, self.verdict)


@dataclass
class _Header:
    format: Literal[1, 2]
    device: str
    selections: dict[str, list[str]] = field(default_factory=dict)


class PairFile:
    """The rounds and tests of one machine. `device` is used only if it has none yet."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.machine, self._path = folder.name, folder / FILE
        lines = [line for line in self._path.read_bytes().splitlines() if line.strip()] if self._path.exists() else []
        header = parsed(_Header, lines[0], self._path, "a file of pairs") if lines else _Header(2, device)
        self.device = header.device
        self.selections = header.selections
        """The benchmarks that each reproducer was seen to have, so that a sweep with nothing to do runs nothing.

        Each is its version, a space, and its full name in asv.
        """
        self.rows: list[Round | Pair] = []
        for line in lines[1:]:
            if header.format == 1:
                self.rows += parsed(_PairOfFormat1, line, self._path, "a file of pairs").rows()
            else:
                self.rows.append(parsed(RootModel[Round | Pair], line, self._path, "a file of pairs").root)

    def save(self) -> None:
        rows = (_Header(2, self.device, self.selections), *sorted(self.rows, key=lambda row: row.benchmark))
        write_atomically(self._path, "".join(json.dumps(asdict(row), allow_nan=False) + "\n" for row in rows))


def pair_files(results: Path) -> list[PairFile]:
    return [PairFile(path.parent) for path in sorted(results.glob(f"*/{FILE}"))]
