"""Folded stacks as the nested boxes of a differential flame graph."""

from collections.abc import Sequence
from itertools import groupby

from bisect_perf.report.document import Flame
from bisect_perf.report.explanation import Stacks
from bisect_perf.report.summary import shown

_NARROWEST = 0.004  # A box with less than this share of the width could not be seen.
_Row = tuple[list[str], float, float]


def _box(rows: Sequence[_Row], depth: int, unit: str, outer: float, whole: float) -> Flame:
    fast, slow = sum(row[1] for row in rows), sum(row[2] for row in rows)
    deeper = sorted(row for row in rows if len(row[0]) > depth + 1)
    groups = (list(group) for _, group in groupby(deeper, lambda row: row[0][depth + 1]))
    inner = (_box(g, depth + 1, unit, slow, whole) for g in groups if sum(row[2] for row in g) > _NARROWEST * whole)
    if unit == "microseconds":
        costs = " → ".join(shown(value / 1e6, "seconds") for value in (fast, slow))
    else:
        costs = " → ".join(shown(value, unit * (unit == "bytes")) for value in (fast, slow))
    return Flame(rows[0][0][depth], costs, slow / outer, (slow - fast) / max(slow, fast), tuple(inner))


def flame(stacks: Stacks) -> Flame:
    cut = (line.rsplit(" ", 2) for line in stacks["folded"])
    rows = [(path.split(";"), float(fast), float(slow)) for path, fast, slow in cut]
    whole = sum(row[2] for row in rows)
    return _box(rows, 0, stacks["unit"], whole, whole)
