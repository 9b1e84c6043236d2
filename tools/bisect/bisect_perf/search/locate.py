"""Finding where a step lies in a line, by probing the median of a posterior over its position."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bisect_perf.model import Point
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.noise import Array, split_support
from bisect_perf.search.requests import Asking

_SURE = 0.99
_MOST_FAILURES = 24


def _posterior(evidence: Evidence, logs: dict[int, list[float]], weights: Array) -> Array:
    """The probability that the step is each change of the line, given the values at some positions."""
    measured = sorted(logs)
    support = split_support([logs[index] for index in measured], evidence.settings.smallest)
    posterior: Array = weights * np.repeat(np.exp(support - support.max()), np.diff(measured))
    return posterior / float(posterior.sum())


def locate(
    evidence: Evidence,
    points: Sequence[Point],
    weights: Sequence[float],
    benchmark: str,
    narrowed: Callable[[int, int], None],
) -> Asking[tuple[int, int]]:
    """The positions of the two measured points most likely to enclose a rise from the first to the last.

    They are neighbours unless the points between them cannot be measured. `narrowed` hears of the smallest
    range with measured ends that very likely holds the step.
    """
    last, width = len(points) - 1, evidence.settings.width
    prior = np.array(weights)
    usable = np.array([i in (0, last) or evidence.usable(point, benchmark) for i, point in enumerate(points)])
    measured = {index for index, point in enumerate(points) if evidence.logs(point, benchmark)}
    rounds = -(-(60 + 12 * math.ceil(math.log2(len(points)))) // width) + 8
    failures = 0
    while True:
        logs = {index: evidence.logs(points[index], benchmark) for index in measured}
        # below[i] is the probability that the step comes before point i.
        below = np.concatenate([[0.0], np.cumsum(_posterior(evidence, logs, prior))])
        seen = np.array(sorted(measured))
        narrowed(int(seen[below[seen] <= 0.005].max()), int(seen[below[seen] >= 0.995].min()))

        rounds -= 1
        giving_up = rounds < 0 or failures >= _MOST_FAILURES
        stops = seen if giving_up else np.flatnonzero(usable)
        best = int(np.diff(below[stops]).argmax())
        low, high = int(stops[best]), int(stops[best + 1])
        if giving_up or below[high] - below[low] >= _SURE:
            probes = [index for index in (low, high) if index not in measured]
            if not probes:
                return low, high
        else:
            inner = stops[1:-1]
            # Beside a point that failed others tend to fail, so failures scatter the probes.
            offset = evidence.coin.uniform(-0.4, 0.4) if failures else 0.0
            targets = ((np.arange(width) + 1) / (width + 1) + offset) % 1
            probes = [int(inner[np.abs(below[inner] - target).argmin()]) for target in targets]

        purpose = f"narrowing {last} changes"
        yield from evidence.measure([points[index] for index in probes], evidence.with_riders(benchmark), purpose)
        for index in set(probes):
            if evidence.logs(points[index], benchmark):
                measured.add(index)
            if not evidence.usable(points[index], benchmark):
                failures += 1
                usable[index] = False
