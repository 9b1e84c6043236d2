"""Two observations side by side, and the functions at which a cost differs between them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from bisect_perf.explain.difference import Difference
from bisect_perf.measure.inspection.observation import Cost, Observation, WindowCosts, total
from bisect_perf.measure.inspection.sources import Frame, Sources
from bisect_perf.report.explanation import Figure, Place, Site, WindowName

FunctionKey = tuple[str, str]
_SMALLEST_SHARE = 0.04  # A function with less than this share of all the growth is not worth a reader's time.
_SMALLEST_RATIO = 1.25  # With one process a side, a function's cost can differ by less than this through noise.
_MOST_SITES = 5  # This and the next keep an explanation short enough to read.
_MOST_CALLERS = 3
_CALLER_SHARE = 0.1  # A caller that less of a function's growth passes through does not explain it.


def by_function(costs: Iterable[Cost], sources: Sources) -> dict[FunctionKey, list[Cost]]:
    """Group costs by the function that answers for them, and trim each stack so that it starts there."""
    groups = defaultdict(list)
    for cost in costs:
        if stack := sources.home(cost.stack):
            groups[sources.key(stack[0])].append(cost._replace(stack=stack))
    return groups


@dataclass(frozen=True)
class Growth:
    """The costs that one function answers for on each side."""

    key: FunctionKey
    fast: Sequence[Cost]
    slow: Sequence[Cost]

    @property
    def amount(self) -> float:
        return total(self.slow) - total(self.fast)


@dataclass(frozen=True)
class Contrast:
    """The fast and the slow side. If `one_sided`, there is no fast side. If `backwards`, the slow side came first.

    With `memory`, it is the peak that is compared, and not the time.
    """

    fast: Observation
    slow: Observation
    window: WindowName
    one_sided: bool = False
    backwards: bool = False
    memory: bool = False

    @property
    def windows(self) -> tuple[WindowCosts, WindowCosts]:
        return self.fast.window(self.window), self.slow.window(self.window)

    @cached_property
    def difference(self) -> Difference:
        fast, slow = self.fast.sources, self.slow.sources
        return Difference(slow, fast, slow) if self.backwards else Difference(fast, slow, slow)

    def figure(self, name: str, fast: float, slow: float, unit: str = "") -> Figure:
        before, after = (slow, fast) if self.backwards else (fast, slow)
        return {"name": name, "unit": unit, "before": None if self.one_sided else before, "after": after}

    def growths(self, fast: Iterable[Cost], slow: Iterable[Cost], floor: float = 0.0) -> list[Growth]:
        """The functions that hold much of what grew, the largest first."""
        old, new = by_function(fast, self.fast.sources), by_function(slow, self.slow.sources)
        every = [Growth(key, old.get(key, ()), costs) for key, costs in new.items()]
        floor = max(floor, _SMALLEST_SHARE * sum(max(0.0, each.amount) for each in every))
        grown = (
            each for each in every if each.amount > floor and total(each.slow) > _SMALLEST_RATIO * total(each.fast)
        )
        return sorted(grown, key=lambda each: -each.amount)[:_MOST_SITES]

    def site(self, growth: Growth, figures: Sequence[Figure]) -> Site:
        lines: dict[Frame, float] = defaultdict(float)
        for cost in growth.slow:
            lines[cost.stack[0]] += cost.amount
        place = self.difference.place(max(lines, key=lines.__getitem__))
        return {**place, "figures": list(figures), "callers": self.callers(growth)}

    def callers(self, growth: Growth) -> list[Place]:
        """The callers that much of the growth passes through. Changed ones come first, and then the nearest."""
        through: dict[FunctionKey, float] = defaultdict(float)
        lines: dict[FunctionKey, dict[Frame, float]] = defaultdict(lambda: defaultdict(float))
        depth: dict[FunctionKey, int] = {}
        for sign, costs, sources in ((-1, growth.fast, self.fast.sources), (1, growth.slow, self.slow.sources)):
            for cost in costs:
                frames = [frame for frame in cost.stack if frame.origin in ("package", "reproducer")]
                nearest = {sources.key(frame): (place, frame) for place, frame in reversed(list(enumerate(frames)))}
                for key, (place, frame) in nearest.items():
                    through[key] += sign * cost.amount
                    if sign > 0 and key != growth.key:
                        lines[key][frame] += cost.amount
                        depth[key] = min(place, depth.get(key, place))
        busy = [key for key in lines if through[key] >= _CALLER_SHARE * growth.amount]
        ranked = sorted(busy, key=lambda key: (-round(5 * through[key] / growth.amount), depth[key]))
        places = [self.difference.place(max(lines[key], key=lines[key].__getitem__)) for key in ranked]
        return sorted(places, key=lambda place: ("line", "function", None).index(place["changed"]))[:_MOST_CALLERS]
