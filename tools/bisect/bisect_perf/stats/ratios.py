"""The ratio of two costs, with an interval: of the typical process, or of the means."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import numpy as np

_STUDENT = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31)
"""The 97.5% points of Student's t for 1 to 8 degrees of freedom. For n beyond, 1.96 + 2.7/n is within 1%."""
_MOST_EXACT = 400  # With more pairs of values than this, the Mann–Whitney statistic is as good as normal.
_FEWEST_FOR_A_MEAN = 12  # Fewer processes often miss a slow mode altogether, and then show nothing of its size.


def student(freedom: int) -> float:
    return _STUDENT[freedom - 1] if freedom <= len(_STUDENT) else 1.96 + 2.7 / freedom


@cache
def _beyond_an_end(m: int, n: int) -> int:
    """The greatest k for which the Mann–Whitney statistic of m and n values is below k with a chance of at most 2.5%.

    The orders with each value of the statistic are counted by the coefficients of ∏ (1 - qⁿ⁺ⁱ)/(1 - qⁱ), i = 1..m.
    """
    if m * n > _MOST_EXACT:
        return math.floor(m * n / 2 - 1.96 * math.sqrt(m * n * (m + n + 1) / 12) + 0.5)
    orders = [1] + [0] * (m * n)
    for i in range(1, m + 1):
        for k in range(m * n, n + i - 1, -1):
            orders[k] -= orders[k - n - i]
        for k in range(i, m * n + 1):
            orders[k] += orders[k - i]
    return sum(40 * below <= math.comb(m + n, m) for below in accumulate(orders))


def shift(before: Sequence[float], after: Sequence[float]) -> tuple[float, float, float]:
    """The estimate of `after` less `before` by Hodges and Lehmann (1963), and the ends of its 95% interval.

    The estimate is the median of the mn differences. The interval inverts the Mann–Whitney test, and assumes
    independent values, a pure shift and fixed m and n. It is open where even the widest would cover less than 95%, as
    with three values against four.
    """
    differences = np.sort(np.subtract.outer(after, before), axis=None)
    pairs = len(differences)
    middle = float(differences[pairs // 2] + differences[(pairs - 1) // 2]) / 2
    if not (beyond := _beyond_an_end(len(before), len(after))):
        return middle, -math.inf, math.inf
    return middle, float(differences[beyond - 1]), float(differences[-beyond])


def log_mean(logs: Sequence[float]) -> float:
    """The log of the mean of the costs that have these logs."""
    return float(np.logaddexp.reduce(logs)) - math.log(len(logs))


def variance_of_log_mean(logs: Sequence[float]) -> float:
    """By the delta method, the log of a mean of n costs is near normal, with variance var(cost/mean)/n.

    A few values may all have missed a slow tail, which would add about 2/n to the log.
    """
    return float(np.exp(np.subtract(logs, log_mean(logs))).var()) / max(len(logs) - 1, 1) + (2 / len(logs)) ** 2


def shift_of_means(before: Sequence[float], after: Sequence[float]) -> tuple[float, float, float]:
    """The log of the ratio of the mean costs, and the ends of its 95% interval. It suits costs that have two modes."""
    middle = log_mean(after) - log_mean(before)
    if (fewest := min(len(before), len(after))) < _FEWEST_FOR_A_MEAN:
        return middle, -math.inf, math.inf
    reach = student(fewest - 1) * math.sqrt(variance_of_log_mean(before) + variance_of_log_mean(after))
    return middle, middle - reach, middle + reach
