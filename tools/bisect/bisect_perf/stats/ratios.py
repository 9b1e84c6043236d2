"""The ratio of two costs, with an interval that assumes no shape of noise."""

import math
from collections.abc import Sequence

import numpy as np


def shift(before: Sequence[float], after: Sequence[float]) -> tuple[float, float, float]:
    """The estimate of `after` less `before` by Hodges and Lehmann (1963), and the ends of its 95% interval.

    The estimate is the median of the mn differences. The interval inverts the Mann–Whitney test, whose statistic is
    near normal with mean mn/2 and variance mn(m+n+1)/12; the 0.5 corrects for continuity. It assumes independent
    values, a pure shift and fixed m and n. With three values a side, even the widest interval covers only 90%.
    """
    differences = np.sort(np.subtract.outer(after, before), axis=None)
    pairs = len(differences)
    deviation = math.sqrt(pairs * (len(before) + len(after) + 1) / 12)
    cut = max(0, math.floor(pairs / 2 - 1.96 * deviation - 0.5))
    middle = (differences[pairs // 2] + differences[(pairs - 1) // 2]) / 2
    return float(middle), float(differences[cut]), float(differences[-1 - cut])
