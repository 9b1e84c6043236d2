"""Anytime-valid tests, by betting on coin flips (Shafer, "Testing by betting", JRSS A, 2021).

A fair coin s ∈ {0, 1} chooses which of two points a process runs, and the process yields a log cost x. From x and the
past, but not s, a bettor states a belief q(x) that s = 1. Its wealth starts at 1, and is multiplied by 2q if s = 1
and by 2(1 - q) if s = 0. With x₀ and x₁ for what either point would yield at that moment, the factor's mean is

    1 + E q(x₁) - E q(x₀).

- If the points cost the same, x₀ and x₁ have one distribution, and the mean is 1 for any q, drift or burst.
- To rule out a step of δ, the bettor is shown x - sδ. If the second point is slower by δ, the mean is again 1. If it
  is slower by more, the mean is at most 1 for a q that never rises with x, so q is made so by isotonic regression.
  That last case is approximate: q is worked out on a grid, which moves when x lies beyond all earlier values.

So under its hypothesis the wealth, an e-value, is a nonnegative supermartingale. By Ville's inequality (1939) it ever
reaches `w` with a chance of at most 1/`w`, so a test may stop at any time. A poor q makes it slow, not wrong.

A weighted mean of such wealths is one too. So the e-value for "slower" splits its stake between two bettors: one
expects every process to be slower, and the other only some.
"""

from collections.abc import Sequence

import numpy as np

from bisect_perf.stats.intermittent import belief_by_tail
from bisect_perf.stats.noise import Array, Levels

_HELD_BACK = 0.01  # Beliefs stay this far from 0 and 1, so that one stray value cannot take all the wealth.
_ON_THE_TAIL = 0.05  # The stake on "only some". It is small, so that the usual step is hardly slower to prove.


def _payout(belief_in_second: float, side: int) -> float:
    belief = belief_in_second if side else 1 - belief_in_second
    return 2 * (_HELD_BACK + (1 - 2 * _HELD_BACK) * belief)


def _share(first: Array, second: Array) -> float:
    """The chance of the second side by Bayes' rule. As a belief, it makes the expected log of the wealth greatest."""
    return float(second / (first + second))


def _falling_share(first: Array, second: Array, at: int) -> float:
    """`_share` at one place in the nearest curve that never rises: min over i ≤ at of max over j ≥ at of that of i..j.

    This is the min–max formula of isotonic regression (Ayer et al., 1955). The 1e-9 keeps empty stretches from 0/0.
    """
    peak = (first + second).max()
    part, whole = (np.concatenate([[0.0], np.cumsum(d / peak + 1e-9)]) for d in (second, first + second))
    stretches = (part[at + 1 :] - part[: at + 1, None]) / (whole[at + 1 :] - whole[: at + 1, None])
    return min(1.0, float(stretches.max(axis=1).min()))


class EValues:
    """Three e-values: that the second point is slower, that it is faster, and that it is not `smallest` slower.

    `hints` are older values of the two points. They shape the bets and earn nothing.
    """

    def __init__(self, smallest: float, hints: tuple[Sequence[float], Sequence[float]] = ((), ())) -> None:
        self.faster = self.no_step = 1.0
        self._always, self._sometimes = 1 - _ON_THE_TAIL, _ON_THE_TAIL
        self._smallest = smallest
        self._known = (list(hints[0]), list(hints[1]))

    @property
    def slower(self) -> float:
        return self._always + self._sometimes

    def settle(self, side: int, value: float) -> None:
        """Bet on `value`, then learn that it came from `side` (0 or 1)."""
        levels = Levels(self._known, self._smallest, also=[value])
        (first, second), at = levels.fits, levels.nearest(value)
        self._always *= _payout(_share(*levels.forecast("step", first, second, at=at)), side)
        self._sometimes *= _payout(belief_by_tail(*self._known, value, self._smallest), side)
        self.faster *= _payout(_share(*levels.forecast("step", second, first, at=at)), 1 - side)

        shifted = value - side * self._smallest
        levels = Levels(self._known, self._smallest, also=[shifted])
        forecast = levels.forecast("no step", levels.fits[0], levels.fits[1], offset=self._smallest)
        self.no_step *= _payout(_falling_share(*forecast, levels.nearest(shifted)), side)

        self._known[side].append(value)
