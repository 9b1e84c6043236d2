"""What the samples so far suggest about the true costs.

Process noise is one-sided with two modes: most processes lie near a floor, and some run up to twice as
slow. All values here are logs of costs, and a *level* is such a floor. The model is a mixture over a few
shapes of noise, so the data choose the shape. It picks probes and sizes bets; no verdict depends on its
being right.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Gap = Literal["step", "no step"]
"""A belief about the second level less the first: a rise of interest, or else zero or a fall."""

# The spread around the floor, the share of processes in a slow tail, and the share in a second mode and its
# distance. The last shapes are those of a virtual core that is mostly shared.
_SHAPES = np.array(
    [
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
)
_SLOW_TAIL = 0.3
_RESOLUTION = 0.002
_REACH = 5000
_MOST_LEVELS = 192
_TINY = 1e-290
_EVERYWHERE = slice(None)


def _log_density_table() -> Array:
    residual = np.arange(-_REACH, _REACH + 1) * _RESOLUTION
    spread, slow_share, second_share, distance = _SHAPES.T[:, :, None]
    floor, second = (np.exp(-0.5 * ((residual - at) / spread) ** 2) / (spread * 2.507) for at in (0, distance))
    scaled = np.maximum(residual, 0) / _SLOW_TAIL
    slow = (0.5 + 0.5 * scaled) * np.exp(-scaled) * (residual > 0) / _SLOW_TAIL
    stray = np.exp(-np.abs(residual) / 0.25) / 0.5
    table: Array = np.log(
        (0.99 - slow_share - second_share) * floor + slow_share * slow + second_share * second + 0.01 * stray
    )
    return table


_LOG_DENSITY = _log_density_table()


@lru_cache(maxsize=128)
def _prior(gap: Gap, size: int, spacing: float, smallest: float) -> Array:
    """The weight of each pair of levels."""
    gaps = np.arange(1 - size, size) * spacing
    # Falling like 1/gap², so that 1.2× and 30× are both credible.
    wide = spacing * 2 * smallest / (np.abs(gaps) + 1.3 * smallest) ** 2
    zero = np.exp(-0.5 * (gaps / (0.1 * smallest)) ** 2)
    weights = wide * (gaps >= 0.7 * smallest) if gap == "step" else zero / zero.sum() + 0.2 * wide * (gaps < 0)
    index = np.arange(size)
    matrix: Array = weights[index - index[:, None] + size - 1]
    return matrix


def _cells(residuals: Array) -> NDArray[np.intp]:
    return (residuals / _RESOLUTION + (_REACH + 0.5)).astype(np.intp)


@lru_cache(maxsize=32)
def _emission(size: int, spacing: float, offset: float) -> Array:
    """The density of each value of a grid, plus `offset`, under each shape and level."""
    grid = spacing * np.arange(size)
    table: Array = np.exp(_LOG_DENSITY.take(_cells(grid + offset - grid[:, None]), axis=1, mode="clip"))
    return table.reshape(-1, size).T.copy()


def _scaled(log_weights: Array) -> tuple[Array, Array]:
    """Weights over the last axis with their peak at 1, and the log of the factor taken out."""
    peak = log_weights.max(axis=-1, keepdims=True)
    return np.exp(log_weights - peak), peak


@dataclass(frozen=True)
class Contrast:
    """A belief about a difference of levels. `vaguest` is the position of the least certain term."""

    values: Array
    chances: Array
    vaguest: int

    def quantile(self, share: float) -> float:
        return float(self.values[np.searchsorted(np.cumsum(self.chances), share)])


class Levels:
    """A grid of possible levels around some values. `smallest` is the smallest step of interest."""

    def __init__(self, values: Sequence[float], smallest: float) -> None:
        low, high = min(values) - max(0.7, 2.5 * smallest), max(values) + 1.5 * smallest
        spacing = smallest / 10 * int(np.ceil((high - low) / (smallest / 10) / _MOST_LEVELS))
        size = 16 * int(np.ceil((high - low) / spacing / 16))
        self._grid = low + spacing * np.arange(size)
        self._key = (size, spacing, smallest)

    def fit(self, values: Sequence[float]) -> Array:
        """The log likelihood of values that share a level, indexed by shape and level."""
        cells = _cells(np.subtract.outer(values, self._grid))
        total: Array = _LOG_DENSITY.take(cells, axis=1, mode="clip").sum(axis=1)
        return total

    def nearest(self, value: float) -> int:
        return int(np.abs(self._grid - value).argmin())

    def contrast(self, added: Sequence[Array], taken: Sequence[Array]) -> Contrast:
        """The sum of some fits' levels less the sum of as many others'. All share one shape of noise."""
        weights, peaks = _scaled(np.array([*added, *taken]))
        masses = weights.sum(axis=-1, keepdims=True)
        levels, shapes = weights / masses, _scaled((np.log(masses) + peaks).sum(axis=0).T)[0][0]
        shapes /= shapes.sum()
        terms = np.concatenate([levels[: len(added)], levels[len(added) :, :, ::-1]])
        chances = shapes @ np.array([reduce(np.convolve, by_term) for by_term in terms.swapaxes(0, 1)])
        values = (np.arange(len(chances)) - len(taken) * (len(self._grid) - 1)) * self._key[1]
        mixed = shapes @ levels
        return Contrast(
            values.astype(np.float64), chances, int((mixed @ self._grid**2 - (mixed @ self._grid) ** 2).argmax())
        )

    def support(self, first: Array, second: Array, gap: Gap) -> Array:
        """The log likelihood of two fits whose levels differ by `gap`, for each leading index."""
        (one, one_peak), (two, two_peak) = _scaled(first), _scaled(second)
        joint = ((one @ _prior(gap, *self._key)) * two).sum(axis=-1)
        by_shape: Array = np.log(joint + _TINY) + (one_peak + two_peak)[..., 0]
        total: Array = np.logaddexp.reduce(by_shape, axis=-1)
        return total

    def forecast(
        self, first: Array, second: Array, gap: Gap, offset: float = 0.0, at: int | slice = _EVERYWHERE
    ) -> tuple[Array, Array]:
        """The density, on the grid or `at` a place on it, of the first's next value and the second's less `offset`."""
        (one, one_peak), (two, two_peak) = _scaled(first), _scaled(second)
        shapes = _scaled((one_peak + two_peak).T)[0]
        prior, (size, spacing, _) = _prior(gap, *self._key), self._key
        return (
            _emission(size, spacing, 0.0)[at] @ (shapes.T * one * (two @ prior.T)).ravel() + _TINY,
            _emission(size, spacing, offset)[at] @ (shapes.T * two * (one @ prior)).ravel() + _TINY,
        )


def contrast(added: Sequence[Sequence[float]], taken: Sequence[Sequence[float]], smallest: float) -> Contrast:
    levels = Levels([value for group in (*added, *taken) for value in group], smallest)
    return levels.contrast([*map(levels.fit, added)], [*map(levels.fit, taken)])


def step_odds(fast: Sequence[float], slow: Sequence[float], smallest: float) -> float:
    """The log odds that `slow` lies a step above `fast`."""
    levels = Levels([*fast, *slow], smallest)
    first, second = levels.fit(fast), levels.fit(slow)
    return float(levels.support(first, second, "step") - levels.support(first, second, "no step"))


def split_support(groups: Sequence[Sequence[float]], smallest: float) -> Array:
    """The log likelihood of one upward step after each group of values but the last."""
    levels = Levels([value for group in groups for value in group], smallest)
    running = np.cumsum([levels.fit(group) for group in groups], axis=0)
    return levels.support(running[:-1], running[-1] - running[:-1], "step")
