"""What the samples so far suggest about the true costs. It picks probes and sizes bets, and decides no verdict.

Process noise is one-sided: most processes lie near a floor, and some run up to twice as slow. All values are logs of
costs, and a *level* is such a floor. Values are taken as independent, and r = value - level has the density

    (0.99 - a - b)·Normal(0, sd) + a·Tail + b·Normal(d, sd) + 0.01·Laplace(0, 0.25).

Tail is an even mix of Gamma(1) and Gamma(2), and the Laplace term keeps a stray value from ruling out a level. The
*shape* (sd, a, b, d) is one of a few, equally likely and shared by all points. Posteriors are sums over the shapes and
a grid of levels. The numbers in the density and the priors are empirical: the calibration is what justifies them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Gap = Literal["step", "no step"]
"""A belief about the second level less the first: a rise of interest, or else zero or a fall."""
PLAIN_TO_SEE = math.log(1.8)  # About the reach of the noise. A still larger step is hardly easier to see.
BEYOND_A_BURST = math.log(6)  # No recorded noise comes near this, even on top of a busy machine.

# Each row is sd, a, b, d. They run from a quiet machine to a noisy one, and the last three are a mostly shared core.
_SHAPES = [
    (0.008, 0.03, 0.0, 0.0),
    (0.02, 0.3, 0.0, 0.0),
    (0.04, 0.3, 0.0, 0.0),
    (0.075, 0.3, 0.0, 0.0),
    (0.15, 0.1, 0.0, 0.0),
    (0.3, 0.1, 0.0, 0.0),
    (0.045, 0.25, 0.45, 0.38),
    (0.045, 0.25, 0.45, 0.5),
    (0.045, 0.25, 0.45, 0.62),
]
_SLOW_TAIL = 0.3  # The scale of Tail, which puts most of it below twice the floor, as in the recorded noise.
_RESOLUTION = 0.002  # The spacing of the table of densities: a quarter of the narrowest sd.
_REACH = 5000  # The table's cells on each side of zero, which cover ratios of up to e¹⁰.
_MOST_LEVELS = 192  # A prior is a square matrix over the grid, so a wide range of values gets a coarser grid.
_TINY = 1e-290  # Keeps a density that underflows from giving log(0) or 0/0.


@cache
def _log_density_table() -> Array:
    residual = np.arange(-_REACH, _REACH + 1) * _RESOLUTION
    spread, slow_share, second_share, distance = np.array(_SHAPES).T[:, :, None]
    floor, second = (np.exp(-0.5 * ((residual - at) / spread) ** 2) / (spread * 2.507) for at in (0, distance))
    scaled = np.maximum(residual, 0) / _SLOW_TAIL
    slow = (0.5 + 0.5 * scaled) * np.exp(-scaled) * (residual > 0) / _SLOW_TAIL
    stray = np.exp(-np.abs(residual) / 0.25) / 0.5
    density = (0.99 - slow_share - second_share) * floor + slow_share * slow + second_share * second + 0.01 * stray
    table: Array = np.log(density)
    return table


@lru_cache(maxsize=128)
def _prior(gap: Gap, size: int, spacing: float, smallest: float) -> Array:
    """The weight of each pair of levels. A step starts at 0.7 of `smallest`, as one of that size may measure less."""
    gaps = np.arange(1 - size, size) * spacing
    # The weight falls like 1/gap², so that 1.2× and 30× are both credible. Over all steps it sums to about 1.
    wide = spacing * 2 * smallest / (np.abs(gaps) + 1.3 * smallest) ** 2
    zero = np.exp(-0.5 * (gaps / (0.1 * smallest)) ** 2)
    weights = wide * (gaps >= 0.7 * smallest) if gap == "step" else zero / zero.sum() + 0.2 * wide * (gaps < 0)
    index = np.arange(size)
    matrix: Array = weights[index - index[:, None] + size - 1]
    return matrix


def _log_density(residuals: Array) -> Array:
    return _log_density_table().take((residuals / _RESOLUTION + (_REACH + 0.5)).astype(np.intp), axis=1, mode="clip")


@lru_cache(maxsize=32)
def _emission(size: int, spacing: float, offset: float) -> Array:
    """The density of each value of a grid, plus `offset`, under each shape and level."""
    grid = spacing * np.arange(size)
    table: Array = np.exp(_log_density(grid + offset - grid[:, None]))
    return table.reshape(-1, size).T.copy()


def _scaled(log_weights: Array) -> tuple[Array, Array]:
    """Weights over the last axis with their peak at 1, and the log of the factor taken out."""
    peak = log_weights.max(axis=-1, keepdims=True)
    return np.exp(log_weights - peak), peak


@dataclass(frozen=True)
class Contrast:
    """A belief about a difference of levels. `least_certain` is the position of the term with the most variance."""

    values: Array
    chances: Array
    least_certain: int

    def quantile(self, share: float) -> float:
        return float(self.values[np.searchsorted(np.cumsum(self.chances), share)])


class Levels:
    """A grid of possible levels, and in `fits` each group's log likelihood by shape and level.

    The values of a group share a level. `smallest` is the smallest step of interest, and the grid covers `also` too.
    """

    def __init__(self, groups: Sequence[Sequence[float]], smallest: float, also: Sequence[float] = ()) -> None:
        values = [value for group in (*groups, also) for value in group]
        # Noise only slows, so a floor may lie at half of the fastest value (0.7 ≈ log 2), but hardly above the slowest.
        low, high = min(values) - max(0.7, 2.5 * smallest), max(values) + 1.5 * smallest
        spacing = smallest / 10 * int(np.ceil((high - low) / (smallest / 10) / _MOST_LEVELS))
        size = 16 * int(np.ceil((high - low) / spacing / 16))  # Few distinct sizes let the cached tables be reused.
        self.grid, self.spacing = low + spacing * np.arange(size), spacing
        self._key = (size, spacing, smallest)
        self.fits = [_log_density(np.subtract.outer(group, self.grid)).sum(axis=1) for group in groups]

    def nearest(self, value: float) -> int:
        return int(np.abs(self.grid - value).argmin())

    def support(self, gap: Gap, first: Array, second: Array) -> Array:
        """The log likelihood of two fits whose levels differ by `gap`, for each leading index."""
        (one, one_peak), (two, two_peak) = _scaled(first), _scaled(second)
        joint = ((one @ _prior(gap, *self._key)) * two).sum(axis=-1)
        by_shape: Array = np.log(joint + _TINY) + (one_peak + two_peak)[..., 0]
        total: Array = np.logaddexp.reduce(by_shape, axis=-1)
        return total

    def forecast(
        self, gap: Gap, first: Array, second: Array, offset: float = 0.0, at: int | slice = np.s_[:]
    ) -> tuple[Array, Array]:
        """The density, on the grid or `at` a place on it, of the first's next value and the second's less `offset`."""
        (one, one_peak), (two, two_peak) = _scaled(first), _scaled(second)
        shapes = _scaled((one_peak + two_peak).T)[0]
        prior, size = _prior(gap, *self._key), len(self.grid)
        of_first = _emission(size, self.spacing, 0.0)[at] @ (shapes.T * one * (two @ prior.T)).ravel()
        of_second = _emission(size, self.spacing, offset)[at] @ (shapes.T * two * (one @ prior)).ravel()
        return of_first + _TINY, of_second + _TINY


def contrast(added: Sequence[Sequence[float]], taken: Sequence[Sequence[float]], smallest: float) -> Contrast:
    """The sum of some groups' levels less the sum of as many others'. All share one shape of noise."""
    levels = Levels([*added, *taken], smallest)
    weights, peaks = _scaled(np.array(levels.fits))
    masses = weights.sum(axis=-1, keepdims=True)
    beliefs, shapes = weights / masses, _scaled((np.log(masses) + peaks).sum(axis=0).T)[0][0]
    shapes /= shapes.sum()
    # Given the shape, the levels are independent, so the belief about their sum is a convolution.
    terms = np.concatenate([beliefs[: len(added)], beliefs[len(added) :, :, ::-1]])
    chances = shapes @ np.array([reduce(np.convolve, by_term) for by_term in terms.swapaxes(0, 1)])
    values = (np.arange(len(chances)) - len(taken) * (len(levels.grid) - 1)) * levels.spacing
    mixed = shapes @ beliefs
    variances = mixed @ levels.grid**2 - (mixed @ levels.grid) ** 2
    return Contrast(values.astype(np.float64), chances, int(variances.argmax()))


def step_odds(fast: Sequence[float], slow: Sequence[float], smallest: float) -> float:
    """The log odds that `slow` lies a step above `fast`."""
    levels = Levels([fast, slow], smallest)
    return float(levels.support("step", *levels.fits) - levels.support("no step", *levels.fits))


def split_support(groups: Sequence[Sequence[float]], smallest: float) -> Array:
    """The log likelihood of one upward step after each group of values but the last."""
    levels = Levels(groups, smallest)
    running = np.cumsum(levels.fits, axis=0)
    return levels.support("step", running[:-1], running[-1] - running[:-1])
