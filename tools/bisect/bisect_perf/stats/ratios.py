"""The ratio of two costs, with an interval that assumes no shape of noise."""

import math
from collections.abc import Sequence

import numpy as np


def shift(before: Sequence[float], after: Sequence[float]) -> tuple[float, float, float]:
    """The Hodges–Lehmann estimate of `after` less `before`, and the ends of its 95% interval."""
    differences = np.sort(np.subtract.outer(after, before), axis=None)
    pairs = len(differences)
    deviation = math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
    cut = max(0, math.floor(pairs / 2 - 1.96 * deviation - 0.5))
    middle = (differences[pairs // 2] + differences[(pairs - 1) // 2]) / 2
    return float(middle), float(differences[cut]), float(differences[-1 - cut])
