"""How a run time grows with a size."""

from __future__ import annotations

import math
from typing import Mapping


def exponent(times: Mapping[int, float]) -> float:
    """The least-squares `k` in `time = c * size**k`."""
    xs = [math.log(size) for size in times]
    ys = [math.log(time) for time in times.values()]
    centre = sum(xs) / len(xs)
    return sum((x - centre) * y for x, y in zip(xs, ys)) / sum((x - centre) ** 2 for x in xs)
