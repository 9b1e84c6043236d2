"""Comparing what the two sides returned, to tell whether they did the same work."""

import math
import re
from typing import Any

from bisect_perf.explain.observation import Leaves
from bisect_perf.probe.inspection.outputs import describe
from bisect_perf.report.explanation import Outputs
from bisect_perf.report.phrases import count
from bisect_perf.system.text import printable, some
from bisect_perf.workloads.printed import MAX_OUTPUT, without_times

_TOLERANCE = 1e-3  # Reordering 32-bit arithmetic moves a result by less than this share of its largest value.
_COARSE_TOLERANCE = 5e-2  # 16-bit floats hold only two or three digits.
_FRACTION = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")


def printed_results(output: str) -> Leaves | None:
    """What a script printed besides its times. Fractions are taken out of the text, so that they may be rounded."""
    text = without_times(output[-MAX_OUTPUT:])
    return describe([_FRACTION.sub("", text), *([float(each)] for each in _FRACTION.findall(text))]) if text else None


def _outline(leaves: Leaves) -> list[str]:
    shapes = (f"[{','.join(map(str, leaf['shape']))}]" if leaf["shape"] else "" for leaf in leaves)
    return [printable(leaf["type"]) + shape for leaf, shape in zip(leaves, shapes, strict=True)]


def _gap(old: dict[str, Any], new: dict[str, Any]) -> float:
    """The largest difference beyond rounding, relative to the largest value."""
    if old.get("hash") != new.get("hash"):
        return math.inf
    pairs = zip(old.get("values", ()), new.get("values", ()), strict=False)
    pairs_left = [(a, b) for a, b in pairs if repr(a) != repr(b)]
    if not all(map(math.isfinite, (value for pair in pairs_left for value in pair))):
        return math.inf
    scale = max((abs(v) for leaf in (old, new) for v in leaf.get("values", ()) if math.isfinite(v)), default=0.0)
    gap = max((abs(a - b) for a, b in pairs_left), default=0.0) / (scale or 1.0)
    exact = "int" in old["type"] or "bool" in old["type"]
    return gap if gap > (0.0 if exact else _COARSE_TOLERANCE if "16" in old["type"] else _TOLERANCE) else 0.0


def _largest_gap(before: Leaves, after: Leaves) -> float:
    sizes = [max(map(abs, leaf.get("values") or [1.0])) for leaf in before]
    # An output that should be zero holds only the rounding of the others.
    noise = 1e-6 * max(filter(math.isfinite, sizes), default=0.0)
    gaps = (
        _gap(old, new)
        for old, new in zip(before, after, strict=True)
        if not all(abs(value) < noise for leaf in (old, new) for value in leaf.get("values") or [math.inf])
    )
    return max(gaps, default=0.0)


def values_differ(before: Leaves | None, after: Leaves | None) -> bool:
    return bool(before and after and _outline(before) == _outline(after) and _largest_gap(before, after))


def compare_outputs(before: Leaves | None, after: Leaves | None, *, repeatable: bool | None) -> Outputs | None:
    """`repeatable` tells whether a second process of one side returned the same values, if one ran."""
    if before is None or after is None:
        return None
    old, new = _outline(before), _outline(after)
    if old != new:
        one, other = (f"{count(len(side), 'value')} ({some(side, 2)})" for side in (old, new))
        if one == other:
            one, other = next(pair for pair in zip(old, new, strict=True) if pair[0] != pair[1])
        return {"same": False, "text": f"The outputs differ in shape or type: {one} against {other}."}
    gap = _largest_gap(before, after)
    if not gap:
        compared = any("values" in leaf or "hash" in leaf for leaf in before)
        return {"same": True, "text": f"The outputs agree in shape{', type and value' if compared else ' and type'}."}
    if repeatable is False:
        return {"same": True, "text": "The outputs agree in shape and type. Their values vary from run to run."}
    how_much = f", by up to {gap:.2g} of the largest" if math.isfinite(gap) else ""
    doubt = "" if repeatable else " They may vary from run to run."
    return {"same": False, "text": f"The outputs' values differ{how_much}.{doubt}"}
