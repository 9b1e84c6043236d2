"""Anytime-valid tests, by betting on coin flips.

A fair coin chooses which of two points each process runs. Shown only the result, a bettor stakes its wealth
on which point it was. If the points cost the same, no strategy gains on average, whatever drift or bursts
the machine goes through, so the wealth ever reaches `w` with a probability of at most 1/`w`.
"""

from collections.abc import Sequence

import numpy as np

from bisect_perf.stats.noise import Array, Levels

_HELD_BACK = 0.01


def _payout(belief_in_second: float, side: int) -> float:
    belief = belief_in_second if side else 1 - belief_in_second
    return 2 * (_HELD_BACK + (1 - 2 * _HELD_BACK) * belief)


def _share(first: Array, second: Array) -> float:
    return float(second / (first + second))


def _falling_share(first: Array, second: Array, at: int) -> float:
    """The second density's share at one place, in the nearest curve that never rises (isotonic regression)."""
    part, whole = (
        np.concatenate([[0.0], np.cumsum(d / (first + second).max() + 1e-9)]) for d in (second, first + second)
    )
    stretches = (part[at + 1 :] - part[: at + 1, None]) / (whole[at + 1 :] - whole[: at + 1, None])
    return min(1.0, float(stretches.max(axis=1).min()))


class EValues:
    """Three e-values: that the second point is slower, that it is faster, and that it is no step slower.

    `hints` are older values of the two points. They shape the bets and earn nothing.
    """

    def __init__(self, smallest: float, hints: tuple[Sequence[float], Sequence[float]] = ((), ())) -> None:
        self.slower = self.faster = self.no_step = 1.0
        self._smallest = smallest
        self._known = (list(hints[0]), list(hints[1]))

    def settle(self, side: int, value: float) -> None:
        """Bet on `value`, then learn that it came from `side` (0 or 1)."""
        levels = Levels([*self._known[0], *self._known[1], value], self._smallest)
        first, second = map(levels.fit, self._known)
        at = levels.nearest(value)
        self.slower *= _payout(_share(*levels.forecast(first, second, "step", at=at)), side)
        self.faster *= _payout(_share(*levels.forecast(second, first, "step", at=at)), 1 - side)

        # Were the second point exactly a step slower, `shifted` would say nothing of the side. Were it
        # slower still, a bet that favours the second point for lower values could only lose.
        shifted = value - side * self._smallest
        levels = Levels([*self._known[0], *self._known[1], shifted], self._smallest)
        first, second = map(levels.fit, self._known)
        forecast = levels.forecast(first, second, "no step", offset=self._smallest)
        self.no_step *= _payout(_falling_share(*forecast, levels.nearest(shifted)), side)

        self._known[side].append(value)
