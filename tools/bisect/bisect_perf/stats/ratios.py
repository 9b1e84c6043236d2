"""The ratio of two costs, with an interval: of the typical process, or of the means."""

import math
from collections.abc import Sequence

import numpy as np

_STUDENT = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31)
"""The 97.5% points of Student's t for 1 to 8 degrees of freedom. For n beyond, 1.96 + 2.7/n is within 1%."""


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


def paired_shift(logs: Sequence[float]) -> tuple[float, float, float]:
    """The mean of the log ratios of independent pairs, and the ends of Student's 95% interval for it.

    Unlike medians, means add up along a history: a process that was unlucky raises one ratio by as much as it lowers
    the next. A single pair bounds nothing.
    """
    middle, freedom = float(np.mean(logs)), len(logs) - 1
    if not freedom:
        return middle, -math.inf, math.inf
    quantile = _STUDENT[freedom - 1] if freedom <= len(_STUDENT) else 1.96 + 2.7 / freedom
    reach = quantile * float(np.std(logs, ddof=1)) / math.sqrt(len(logs))
    return middle, middle - reach, middle + reach


def log_mean(logs: Sequence[float]) -> float:
    """The log of the mean of the costs that have these logs."""
    return float(np.logaddexp.reduce(logs)) - math.log(len(logs))


def variance_of_log_mean(logs: Sequence[float]) -> float:
    """By the delta method, the log of a mean of n costs is near normal, with variance var(cost/mean)/n."""
    return float(np.exp(np.subtract(logs, log_mean(logs))).var()) / max(len(logs) - 1, 1)


def shift_of_means(before: Sequence[float], after: Sequence[float]) -> tuple[float, float, float]:
    """The log of the ratio of the mean costs, and the ends of its 95% interval. It suits costs that have two modes."""
    middle = log_mean(after) - log_mean(before)
    reach = 1.96 * math.sqrt(variance_of_log_mean(before) + variance_of_log_mean(after))
    return middle, middle - reach, middle + reach
