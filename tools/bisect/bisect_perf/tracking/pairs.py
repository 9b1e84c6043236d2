"""The ratios between neighbouring revisions, in `results/<history>/<machine>/pairs.jsonl`.

asv's format has no place for them, and asv reads every `.json` file among its results, so this is JSON Lines: a header,
and then a line for each pair.
"""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from bisect_perf.stats.ratios import paired_shift
from bisect_perf.system.cache import write_atomically
from bisect_perf.tracking.lock_table import parsed

FILE = "pairs.jsonl"
_Ratio = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Interval = tuple[float, float | None]
"""The ends of a 95% interval. They are 0 and None where the ratio has no bound."""


class Estimate(NamedTuple):
    ratio: float
    interval: Interval

    @property
    def width(self) -> float:
        low, high = self.interval
        return math.log(high / low) if low and high else math.inf


@dataclass(frozen=True)
class Verdict:
    """What fresh processes said of a pair that looked like a step of `min_change` percent."""

    min_change: float
    confirmed: bool
    ratio: _Ratio | None = None
    interval: Interval = (0.0, None)


@dataclass
class Pair:
    """One benchmark at two revisions. Each ratio is the later one's cost over the earlier one's."""

    benchmark: str
    version: str
    """The benchmark's version in asv. An edit changes it."""
    before: str
    after: str
    timing: Literal["paired", "in turn"] = "paired"
    ratios: list[_Ratio] = field(default_factory=list)
    """There is one for each round, and none if a side timed out."""
    verdict: Verdict | None = None

    @property
    def confirmed(self) -> bool:
        return bool(self.verdict and self.verdict.confirmed)

    def estimate(self) -> Estimate | None:
        """A step's size is that of its confirmation, since the rounds that chose it are likely to overstate it."""
        estimates = []
        if self.ratios and not self.confirmed:
            middle, low, high = map(math.exp, paired_shift([*map(math.log, self.ratios)]))
            estimates.append(Estimate(middle, (low, high if high < math.inf else None)))
        if self.verdict and self.verdict.ratio:
            estimates.append(Estimate(self.verdict.ratio, self.verdict.interval))
        return min(estimates, key=lambda estimate: estimate.width, default=None)


@dataclass
class _Header:
    format: Literal[1]
    device: str
    selections: dict[str, list[str]] = field(default_factory=dict)


class PairFile:
    """The pairs of one machine. `device` is used only if it has none yet."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        self.machine, self._path = folder.name, folder / FILE
        lines = [line for line in self._path.read_bytes().splitlines() if line.strip()] if self._path.exists() else []
        header = parsed(_Header, lines[0], self._path, "a file of pairs") if lines else _Header(1, device)
        self.device = header.device
        self.selections = header.selections
        """The benchmarks that each reproducer was seen to have, so that a sweep with nothing to do runs nothing.

        Each is its version, a space, and its full name in asv.
        """
        pairs = (parsed(Pair, line, self._path, "a file of pairs") for line in lines[1:])
        self.pairs = {(pair.benchmark, pair.version, pair.before, pair.after): pair for pair in pairs}

    def pair(self, benchmark: str, version: str, before: str, after: str) -> Pair:
        """The stored pair, or a new one that is saved once it has a ratio or a verdict."""
        return self.pairs.setdefault((benchmark, version, before, after), Pair(benchmark, version, before, after))

    def save(self) -> None:
        kept = (pair for _, pair in sorted(self.pairs.items()) if pair.ratios or pair.verdict)
        rows = (asdict(_Header(1, self.device, self.selections)), *map(asdict, kept))
        write_atomically(self._path, "".join(json.dumps(row, allow_nan=False) + "\n" for row in rows))


def pair_files(results: Path) -> list[PairFile]:
    return [PairFile(path.parent) for path in sorted(results.glob(f"*/{FILE}"))]
