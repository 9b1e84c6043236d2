"""The costs of many revisions on one scale, from rounds in which a few at a time were compared.

Within a round, a log cost is the revision's level, plus whatever the machine added to all of them, plus noise. Least
squares gives the levels. Rounds mix near and distant revisions, so errors do not add up along a history as they do in
a chain of neighbours. Noise is taken to be independent, and of one size at all revisions.

A *margin* is how far a 95% interval reaches to either side of a log.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bisect_perf.stats.ratios import student

T = TypeVar("T")
Matrix = NDArray[np.floating[Any]]
Round = Mapping[int, float]
"""Log costs by the revision's place in the history."""
_LEAST_MARGIN = 1e-3  # Counts can be free of noise, and must not get an infinite weight.
_NO_MARGIN = 100.0  # It stands for an infinite one. What bounds nothing still counts where there is nothing else.
_WIDEST = 5.0  # A margin past a factor of 150 rests on such a value.


class Difference(NamedTuple):
    """One level less another, from runs of those two alone."""

    before: int
    after: int
    log: float
    margin: float


@dataclass(frozen=True)
class Levels:
    logs: Matrix
    covariance: Matrix

    def margin(self, one: int, other: int) -> float:
        variance = self.covariance[one, one] + self.covariance[other, other] - 2 * self.covariance[one, other]
        return math.sqrt(max(variance, 0)) if variance < _WIDEST**2 else math.inf


def connected(groups: Iterable[Iterable[T]]) -> dict[T, frozenset[T]]:
    """For each member, all that a path of overlapping groups leads to."""
    parts: dict[T, frozenset[T]] = {}
    for members in map(frozenset, groups):
        whole = members.union(*{parts[member] for member in members if member in parts})
        parts |= dict.fromkeys(whole, whole)
    return parts


def _equations(count: int, rounds: Sequence[Round], weight: float = 1.0) -> tuple[Matrix, Matrix]:
    """The normal equations of the levels, with each round's mean taken out."""
    matrix, right = np.zeros((count, count)), np.zeros(count)
    for each in rounds:
        places, logs = list(each), np.array(list(each.values()))
        matrix[np.ix_(places, places)] += weight * (np.eye(len(places)) - 1 / len(places))
        right[places] += weight * (logs - logs.mean())
    return matrix, right


def _margin_of_one_run(count: int, rounds: Sequence[Round]) -> float:
    matrix, right = _equations(count, rounds)
    levels, _, rank, _ = np.linalg.lstsq(matrix, right, rcond=1e-10)
    if not (freedom := sum(len(each) - 1 for each in rounds) - int(rank)):
        return math.inf
    squares = sum(len(each) * np.var([log - levels[place] for place, log in each.items()]) for each in rounds)
    return student(freedom) * math.sqrt(squares / freedom)


def _finite(margin: float) -> float:
    return min(max(margin, _LEAST_MARGIN), _NO_MARGIN)


def fit(count: int, rounds: Sequence[Round], differences: Sequence[Difference]) -> Levels:
    """Only the levels of revisions that are `connected` can be compared."""
    matrix, right = _equations(count, rounds, _finite(_margin_of_one_run(count, rounds)) ** -2)
    for each in differences:
        more = _equations(count, [{each.before: 0.0, each.after: each.log}], 2 * _finite(each.margin) ** -2)
        matrix, right = matrix + more[0], right + more[1]
    covariance = np.linalg.pinv(matrix, rcond=1e-13, hermitian=True)
    return Levels(covariance @ right, covariance)


def joined(fits: Sequence[Levels], choices: Iterable[tuple[int, int, int]]) -> Levels:
    """One scale from independent fits, none of which bends another.

    A choice is a fit's index and two places, whose difference it takes from that fit unless earlier ones settle it.
    """
    count = len(fits[0].logs)
    weights, parts = np.zeros((len(fits), count, count)), np.arange(count)
    for index, before, after in choices:
        if parts[before] != parts[after]:
            shift = weights[:, before] - weights[:, after]
            shift[index, [before, after]] += -1, 1
            moved = parts == parts[after]
            weights[:, moved] += shift[:, None]
            parts[moved] = parts[before]
    pairs = list(zip(weights, fits, strict=True))
    logs = np.sum([own @ each.logs for own, each in pairs], axis=0)
    return Levels(logs, np.sum([own @ each.covariance @ own.T for own, each in pairs], axis=0))
