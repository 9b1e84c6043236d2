"""A cost that rises over many changes. One step is a poor model of that, and `locate` settles on a small one."""

from collections.abc import Sequence
from itertools import pairwise

from bisect_perf.model import Point
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.requests import Search
from bisect_perf.search.residual import Pair
from bisect_perf.stats.noise import contrast

_ENOUGH_SAMPLES = 3
_MOST_ROUNDS = 60


def _rise(evidence: Evidence, before: Point, after: Point, benchmark: str) -> float:
    """From the points' own samples where they have any, since points with one program may differ in cost."""
    first, second = (evidence.logs(point, benchmark) or evidence.likely(point, benchmark) for point in (before, after))
    return contrast([second], [first], evidence.settings.smallest).quantile(0.5) if first and second else 0.0


def lies_midway(evidence: Evidence, inner: Pair, outer: Pair, benchmark: str) -> bool:
    """Does the cost rise both before `inner` and after it? Each pair has its faster point first."""
    sides = ((outer[0], inner[0]), (inner[1], outer[1]))
    return all(_rise(evidence, *side, benchmark) > evidence.settings.smallest for side in sides)


def steepest(evidence: Evidence, points: Sequence[Point], benchmark: str) -> Search[tuple[int, int] | None]:
    """Halve the stretch that rises most, until it is one change. None once no stretch rises enough to hold a step."""
    last = len(points) - 1
    for _ in range(_MOST_ROUNDS):
        seen = [i for i, point in enumerate(points) if i in (0, last) or evidence.logs(point, benchmark)]
        rise, low, high = max((_rise(evidence, points[a], points[b], benchmark), a, b) for a, b in pairwise(seen))
        if rise < evidence.settings.smallest:
            break
        usable = [i for i in range(low, high + 1) if evidence.usable(points[i], benchmark)]
        vague = [i for i in usable if i in (low, high) and len(evidence.logs(points[i], benchmark)) < _ENOUGH_SAMPLES]
        inner = [i for i in usable if low < i < high]
        if not vague and not inner:
            return low, high
        probes = [points[vague[0] if vague else inner[len(inner) // 2]]] * evidence.settings.batch
        yield from evidence.measure(probes, evidence.with_co_measured(benchmark), f"narrowing {last} changes")
    return None
