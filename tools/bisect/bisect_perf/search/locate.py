"""Finding where a step lies in a line, by probing the median of a posterior over its position."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from bisect_perf.model import Point
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Search
from bisect_perf.stats.noise import Array, split_support

_SURE = 0.99
_SAME_PROGRAM = 1e-4
_MOST_FAILURES = 24


def _posterior(evidence: Evidence, logs: dict[int, list[float]], weights: Array) -> Array:
    """The probability that the step is each change of the line, given the values at some positions."""
    measured = sorted(logs)
    support = split_support([logs[index] for index in measured], evidence.settings.smallest)
    posterior: Array = weights * np.repeat(np.exp(support - support.max()), np.diff(measured))
    return posterior / float(posterior.sum())


def suspects(evidence: Evidence, points: Sequence[Point], weights: Sequence[float], benchmark: str) -> Search[Array]:
    """The weights, with less on each stretch from an end that keeps that end's program.

    A trace costs no compile and has no noise. Tracing stops at a third program, which must be timed.
    """
    programs, count, prior = evidence.programs, evidence.settings.batch, np.array(weights)
    low, high, below = 0, len(points) - 1, np.concatenate([[0.0], np.cumsum(weights)])
    tracing = programs.differ(points[low], points[high], benchmark)
    while tracing and high - low > 1:
        targets = np.linspace(below[low], below[high], count + 2)[1:-1]
        probes = sorted({low + 1 + int(np.abs(below[low + 1 : high] - target).argmin()) for target in targets})
        if len(probes) < count and high - low > 2:  # One change holds most of the weight, so enclose it.
            heaviest = low + int(prior[low:high].argmax())
            probes = sorted({*probes, heaviest, heaviest + 1} - {low, high})
        yield from evidence.trace((points[i] for i in probes), benchmark, f"tracing among {high - low} changes")
        low = max([low, *(i for i in probes if programs.same(points[i], points[low], benchmark))])
        high = min([high, *(i for i in probes if i > low and programs.same(points[i], points[high], benchmark))])
        tracing = not any(low < i < high for i in probes)
    prior[:low] *= _SAME_PROGRAM
    prior[high:] *= _SAME_PROGRAM
    return prior


def _traced_apart(evidence: Evidence, pair: tuple[Point, Point], benchmark: str) -> bool:
    return evidence.programs.differ(*pair, benchmark) and all(evidence.hints(pair, benchmark))


def locate(
    evidence: Evidence,
    points: Sequence[Point],
    prior: Array,
    benchmark: str,
    narrowed: Callable[[int, int], None],
) -> Search[tuple[int, int]]:
    """The positions of the two measured points most likely to enclose a rise from the first to the last.

    They are neighbours unless the points between them cannot be measured. `narrowed` hears of the smallest
    range with measured ends that very likely holds the step.
    """
    last, width = len(points) - 1, evidence.settings.batch
    usable = np.array([i in (0, last) or evidence.usable(point, benchmark) for i, point in enumerate(points)])
    logs = {index: values for index, point in enumerate(points) if (values := evidence.logs(point, benchmark))}
    rounds = -(-(60 + 12 * math.ceil(math.log2(len(points)))) // width) + 8
    failures = 0
    while True:
        logs[0], logs[last] = evidence.hints((points[0], points[-1]), benchmark)
        # below[i] is the probability that the step comes before point i.
        below = np.concatenate([[0.0], np.cumsum(_posterior(evidence, logs, prior))])
        seen = np.array(sorted(logs))
        narrowed(int(seen[below[seen] <= 0.005].max()), int(seen[below[seen] >= 0.995].min()))

        rounds -= 1
        giving_up = rounds < 0 or failures >= _MOST_FAILURES
        stops = seen if giving_up else np.flatnonzero(usable)
        best = int(np.diff(below[stops]).argmax())
        low, high = int(stops[best]), int(stops[best + 1])
        if giving_up or below[high] - below[low] >= _SURE:
            probes = [index for index in (low, high) if index not in logs]
            # Their same_program' values show that the two can run, and which is which.
            if not probes or _traced_apart(evidence, (points[low], points[high]), benchmark):
                return low, high
        else:
            inner = stops[1:-1]
            # Beside a point that failed others tend to fail, so failures scatter the probes.
            offset = evidence.coin.uniform(-0.4, 0.4) if failures else 0.0
            targets = ((np.arange(width) + 1) / (width + 1) + offset) % 1
            probes = [int(inner[np.abs(below[inner] - target).argmin()]) for target in targets]

        purpose = f"narrowing {last} changes"
        yield from evidence.measure([points[index] for index in probes], evidence.with_co_measured(benchmark), purpose)
        # What is learnt of several workers' paces changes the older values too.
        for index in {*probes, *(logs if evidence.settings.width > 1 else ())}:
            if values := evidence.logs(points[index], benchmark):
                logs[index] = values
            if index in probes and not evidence.usable(points[index], benchmark):
                failures += 1
                usable[index] = False
