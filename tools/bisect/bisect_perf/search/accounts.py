"""Do the confirmed steps multiply to the ratio of the ends?"""

from collections import Counter
from collections.abc import Sequence

from bisect_perf.model import Point
from bisect_perf.search.evidence import Evidence
from bisect_perf.search.noise import Contrast, contrast
from bisect_perf.search.requests import Asking

Pair = tuple[Point, Point]
_MOST_TO_BALANCE = 8


def _terms(ends: Pair, steps: Sequence[Pair]) -> list[Point]:
    """The points whose levels add up to the remainder, then as many that are taken off."""
    pairs = [ends, *(step[::-1] for step in steps)]
    added, taken = Counter(after for _, after in pairs), Counter(before for before, _ in pairs)
    return [*(added - taken).elements(), *(taken - added).elements()]


def remainder(evidence: Evidence, ends: Pair, steps: Sequence[Pair], benchmark: str) -> Contrast | None:
    """The log of the ratio from the first end to the second that the steps do not explain, if they leave room."""
    terms = _terms(ends, steps)
    if not terms:
        return None
    groups = [evidence.logs(point, benchmark) for point in terms]
    return contrast(groups[: len(groups) // 2], groups[len(groups) // 2 :], evidence.settings.smallest)


def balance(evidence: Evidence, ends: Pair, steps: Sequence[Pair], benchmark: str) -> Asking[Contrast | None]:
    """The remainder, after more samples if it could be either nothing or a large step."""
    smallest = evidence.settings.smallest
    for _ in range(_MOST_TO_BALANCE):
        left = remainder(evidence, ends, steps, benchmark)
        if left is None or left.quantile(0.03) > smallest / 4 or left.quantile(0.99) < 2 * smallest:
            return left
        vaguest = _terms(ends, steps)[left.vaguest]
        yield from evidence.measure([vaguest], evidence.with_riders(benchmark), "looking for more steps")
    return remainder(evidence, ends, steps, benchmark)
