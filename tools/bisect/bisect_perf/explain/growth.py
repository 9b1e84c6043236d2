"""Whether a cost grows faster with the size of the work than it did, where a reproducer has several sizes."""

import math
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from bisect_perf.model import Pair
from bisect_perf.model.samples import Sample, measured
from bisect_perf.report.explanation import Growth

_NUMBER = re.compile(r"(?<![\w.#])\d+(?:[,_]\d{3}\b)*(?![\w.])")
_WIDEST = 100  # Sizes far below the largest show fixed costs, and not the growth.
_NARROWEST = 2  # Over a smaller span, noise of 20% would move an exponent by more than a quarter.
_SMALLEST_CHANGE = 0.6  # Of the exponent. A fixed cost that falls away can raise it by less.


def _families(names: Iterable[str], benchmark: str) -> Iterator[dict[int, str]]:
    """For each number in a benchmark's name, the names that differ from it only there, by that number."""
    for found in _NUMBER.finditer(benchmark):
        pattern = f"{re.escape(benchmark[: found.start()])}({_NUMBER.pattern}){re.escape(benchmark[found.end() :])}"
        yield {int(re.sub(r"\D", "", match[1])): name for name in names if (match := re.fullmatch(pattern, name))}


def _exponent(costs: Mapping[int, float]) -> float:
    return statistics.linear_regression([*map(math.log, costs)], [*map(math.log, costs.values())]).slope


def growth(samples: Iterable[Sample], pair: Pair, benchmark: str) -> Growth | None:
    values: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for sample in measured(samples):
        if sample.point in pair and sample.value > 0:
            values[sample.benchmark][pair.index(sample.point)].append(sample.cost)
    for family in _families([name for name, sides in values.items() if all(sides)], benchmark):
        sizes = sorted(size for size in family if size and size * _WIDEST >= max(family))
        if sizes and sizes[-1] >= _NARROWEST * sizes[0]:
            before, after = (
                _exponent({n: statistics.median(values[family[n]][side]) for n in sizes}) for side in (0, 1)
            )
            if abs(after - before) >= _SMALLEST_CHANGE and max(0, round(before)) != max(0, round(after)):
                return {"sizes": sizes, "before": before, "after": after}
    return None
