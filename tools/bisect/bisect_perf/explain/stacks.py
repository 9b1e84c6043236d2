"""Both sides' costs by call stack, in the folded format that `flamegraph.pl` draws as a differential flame graph."""

from collections import defaultdict
from collections.abc import Sequence

from bisect_perf.explain.contrast import Contrast
from bisect_perf.measure.inspection.observation import Cost, WindowCosts
from bisect_perf.measure.inspection.sources import MODULE, Sources, Stack
from bisect_perf.report.explanation import Phase, Stacks
from bisect_perf.system.text import printable

_MOST_STACKS = 150  # The rest are too narrow to see, and count toward their callers.
_DEEPEST = 24


def _path(stack: Stack, sources: Sources) -> tuple[str, ...]:
    """The outermost function first. A recursion is folded up, and JAX and the standard library are left out."""
    path: list[str] = []
    for frame in reversed(stack):
        if frame.origin != "other":
            function = sources.function(frame).name
            name = printable(frame.file if function == MODULE else f"{function} ({frame.file})").replace(";", ",")
            path = path[: path.index(name) + 1] if name in path else [*path, name]
    return ("all", *path[:_DEEPEST])


def _costs(contrast: Contrast, phase: Phase | None) -> tuple[str, list[Sequence[Cost]]]:
    """The time of a jitted program is spent outside Python, so there the lines answer for what they emit."""

    def emitted(window: WindowCosts) -> list[Cost]:
        return [c for p in window.programs for c in (p.work if phase == "execution" else p.operations)]

    if contrast.memory:
        return "bytes", [side.window("first").peaks for side in (contrast.fast, contrast.slow)]
    old, new = map(emitted, contrast.windows)
    if phase in ("execution", "compiling", "lowering") and sum(c.amount for c in new) > sum(c.amount for c in old) > 0:
        return "elements computed" if phase == "execution" else "operations", [old, new]
    return "microseconds", [[c._replace(amount=1e6 * c.amount) for c in each.samples] for each in contrast.windows]


def stacks(contrast: Contrast, phase: Phase | None) -> Stacks | None:
    unit, sides = _costs(contrast, phase)
    totals: dict[tuple[str, ...], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for place, (costs, side) in enumerate(zip(sides, (contrast.fast, contrast.slow), strict=True)):
        for cost in costs:
            totals[_path(cost.stack, side.sources)][place] += cost.amount
    for path in sorted(totals, key=lambda path: -max(totals[path]))[_MOST_STACKS:]:
        if len(path) > 1:
            amounts = totals.pop(path)
            caller = next((path[:n] for n in range(len(path) - 1, 1, -1) if path[:n] in totals), path[:1])
            totals[caller] = [own + more for own, more in zip(totals[caller], amounts, strict=True)]
    folded = [f"{';'.join(path)} {fast:.0f} {slow:.0f}" for path, (fast, slow) in sorted(totals.items())]
    return {"unit": unit, "folded": folded} if any(slow >= 1 for _, slow in totals.values()) else None
