"""Slowdowns that hit only some processes, such as those with certain hash seeds. All values are logs of costs.

Such a slowdown leaves the floor and the median where they were, so `noise` takes it for noise and `ratios.shift` for
nothing. Here it is told by its slow tail. In each function, `second` is the side that is suspected.
"""

import math
from collections.abc import Sequence

import numpy as np

from bisect_perf.stats.noise import Contrast
from bisect_perf.stats.ratios import log_mean, variance_of_log_mean

_BEYOND_NOISE = math.log(2.5)  # In the recorded noise, no process is this much slower than the fastest.
_SHARE = 1 / 4  # The smallest share of slow processes that must be ruled out.
_STRAYS = 1 / 50  # The share of processes that may stand out by accident.
FEWEST_AGAINST_A_TAIL = 18  # Of the suspected side's processes, for `against_a_tail` to reach 100.
_KNOWN_TAIL = 16  # With fewer values than this, a side's own slow tail has often not shown yet.


def standing_out(first: Sequence[float], second: Sequence[float], smallest: float) -> int:
    """How many of `second` are a step slower than all of `first`. One wild value of `first` does not hide them."""
    *others, slowest = sorted(first)
    ceiling = max([*others, min(slowest, float(np.median(first)) + _BEYOND_NOISE - smallest)])
    return sum(value > ceiling + smallest for value in second)


def against_a_tail(first: Sequence[float], second: Sequence[float], smallest: float) -> float:
    """An e-value against a quarter or more of the second's processes standing out. It is 0 while the mean does.

    With k of n standing out, the likelihood ratio of a share q to a share p is (q/p)ᵏ·((1-q)/(1-p))ⁿ⁻ᵏ, which holds
    against any share of p or more (Wald, 1945). Slow processes that hide within the first's own noise escape it.
    """
    # Each mean leaves out its slowest value, or a single stall could keep the question open for ever.
    if log_mean(sorted(second)[:-1]) - log_mean(sorted(first)[:-1]) >= smallest:
        return 0.0
    slow = standing_out(first, second, smallest)
    return (_STRAYS / _SHARE) ** slow * ((1 - _STRAYS) / (1 - _SHARE)) ** (len(second) - slow)


def _far(values: Sequence[float]) -> int:
    floor = min(values)
    return sum(value > floor + _BEYOND_NOISE for value in values)


def within_noise(values: Sequence[float]) -> bool:
    """Could noise alone have set the values this far apart?"""
    return not _far(values)


def has_two_modes(values: Sequence[float]) -> bool:
    """Are more of the values too slow for noise than a few stalls would explain?"""
    return len(values) >= _KNOWN_TAIL / 2 and _far(values) >= max(3, _SHARE * 2 / 3 * len(values))


def looks_intermittent(first: Sequence[float], second: Sequence[float], smallest: float) -> bool:
    """Does the second have a slow tail that the first lacks? This chooses an estimate, and proves nothing."""
    far_first, far_second = _far(first), _far(second)
    if far_second >= 2 and far_second / len(second) > max(_SHARE / 3, 3 * far_first / len(first)):
        # Where every process is slower by more than the tail adds, the floor tells the story in far fewer samples.
        return log_mean(second) - min(second) > min(second) - min(first)
    # A tail within the reach of noise counts only where both tails are known, and the floor has not moved.
    return (
        min(len(first), len(second)) >= _KNOWN_TAIL
        and standing_out(first, second, smallest) >= _SHARE / 2 * len(second)
        and float(np.quantile(second, 0.1) - np.quantile(first, 0.1)) < smallest / 2
    )


def contrast_of_means(added: Sequence[Sequence[float]], taken: Sequence[Sequence[float]]) -> Contrast:
    """As `noise.contrast`, but of the logs of the groups' means, each taken as normal."""
    variances = [variance_of_log_mean(group) for group in (*added, *taken)]
    middle, deviations = sum(map(log_mean, added)) - sum(map(log_mean, taken)), np.linspace(-4, 4, 161)
    chances = np.exp(-(deviations**2) / 2)
    return Contrast(middle + math.sqrt(sum(variances)) * deviations, chances / chances.sum(), int(np.argmax(variances)))


def odds_of_means(first: Sequence[float], second: Sequence[float], smallest: float) -> float:
    """As `noise.step_odds`, but for the means. The step is given the size that fits best, and pays 1 for that."""
    rise, variance = log_mean(second) - log_mean(first), variance_of_log_mean(first) + variance_of_log_mean(second)
    return (rise**2 - (max(rise, smallest) - rise) ** 2) / (2 * variance) - 1


def belief_by_tail(first: Sequence[float], second: Sequence[float], value: float, margin: float) -> float:
    """The chance that `value` is the second's, judged only by its side of the cut that has best told the two apart.

    Values of `first` within `margin` below a cut count as above it, since its next value may well be that much slower.
    """
    if not (first and second):
        return 0.5
    known = np.sort([*first, *second])
    cuts = (known[1:] + known[:-1]) / 2
    # Each side's share above each cut. A little is added to the counts, so that no share is 0 or 1.
    one = (len(first) - np.searchsorted(np.sort(first), cuts - margin) + 0.25) / (len(first) + 1)
    two = (len(second) - np.searchsorted(np.sort(second), cuts) + 0.5) / (len(second) + 1)
    above, below = two / (one + two), (1 - two) / (2 - one - two)
    growth = two * np.log(above) + one * np.log1p(-above) + (1 - two) * np.log(below) + (1 - one) * np.log1p(-below)
    best = int(np.where(two > one, growth, -np.inf).argmax())
    return float((above if value > cuts[best] else below)[best]) if two[best] > one[best] else 0.5
