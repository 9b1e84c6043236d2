"""Comparing what the two sides returned, to tell whether they did the same work."""

import math
import re

from bisect_perf.measure.inspection.observation import Leaves
from bisect_perf.probe.inspection.outputs import Leaf, describe, unread
from bisect_perf.report.explanation import Outputs
from bisect_perf.report.phrases import count
from bisect_perf.system.text import printable, some
from bisect_perf.workloads.printed import MAX_OUTPUT, without_times

RESULT, PRINTED = "the result", "what it prints"
"""The names of two of a record's outputs."""
_TOLERANCE = 1e-3  # Reordering 32-bit arithmetic moves a result by less than this share of its largest value.
_COARSE_TOLERANCE = 5e-2  # 16-bit floats hold only two or three digits.
_FRACTION = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")


def printed_results(output: str) -> Leaves | None:
    """What a script printed besides its times. Fractions are taken out of the text, so that they may be rounded."""
    text = without_times(output[-MAX_OUTPUT:])
    found = describe([_FRACTION.sub("", text), *([float(each)] for each in _FRACTION.findall(text))]) if text else None
    if found and not re.search(r"\d", text):  # Words alone, such as "done", are no sign that the work was done.
        found = [{**leaf, "kind": "structure"} for leaf in found]
    return [*(found or ()), unread("too long")] if len(output.encode()) >= MAX_OUTPUT else found


def identical(one: Leaf | None, other: Leaf | None) -> bool:
    """Whether all that was read of two leaves is the same, bit for bit."""
    if one is None or other is None:
        return one is other
    return all(one[key] == other[key] for key in ("type", "shape", "hash", "whole"))


def gap(old: Leaf, new: Leaf) -> float:
    """The largest difference that is seen beyond rounding, relative to the largest value."""
    if identical(old, new):
        return 0.0
    if (old["type"], old["shape"]) != (new["type"], new["shape"]) or "values" not in old or "values" not in new:
        return math.inf
    pairs = [(a, b) for a, b in zip(old["values"], new["values"], strict=False) if repr(a) != repr(b)]
    if not all(map(math.isfinite, (value for pair in pairs for value in pair))):
        return math.inf
    scale = max((abs(v) for leaf in (old, new) for v in leaf["values"] if math.isfinite(v)), default=0.0)
    largest = max((abs(a - b) for a, b in pairs), default=0.0) / (scale or 1.0)
    return largest if largest > (_COARSE_TOLERANCE if "16" in old["type"] else _TOLERANCE) else 0.0


def _values(leaves: Leaves) -> Leaves:
    return [leaf for leaf in leaves if leaf["kind"] == "value"]


def _outline(leaves: Leaves) -> list[str]:
    shapes = ((leaf["type"], ",".join(map(str, leaf["shape"]))) for leaf in _values(leaves))
    return [printable(name) + (f"[{shape}]" if shape else "") for name, shape in shapes]


def _largest_gap(before: Leaves, after: Leaves) -> float:
    """Two versions may lay an object out differently, so only the attributes that both have alike are compared."""
    others = {(leaf["path"], leaf["type"]): leaf for leaf in after if leaf["kind"] != "value" and leaf["whole"]}
    pairs = [*zip(_values(before), _values(after), strict=True)]
    pairs += [(leaf, other) for leaf in before if leaf["whole"] and (other := others.get((leaf["path"], leaf["type"])))]
    sizes = [max(map(abs, leaf.get("values") or [1.0])) for leaf, _ in pairs]
    # An output that should be zero holds only the rounding of the others.
    noise = 1e-6 * max(filter(math.isfinite, sizes), default=0.0)
    gaps = (
        gap(old, new)
        for old, new in pairs
        if not all(abs(value) < noise for leaf in (old, new) for value in leaf.get("values") or [math.inf])
    )
    return max(gaps, default=0.0)


def values_differ(before: Leaves | None, after: Leaves | None) -> bool:
    return bool(before and after and _outline(before) == _outline(after) and _largest_gap(before, after))


def _agreement(before: Leaves, after: Leaves) -> str:
    """What can be said of two outputs in which no difference was seen."""
    if not all(leaf["whole"] and leaf["kind"] != "traced" for leaf in (*before, *after)):
        return "The outputs could not be read in full. No difference was seen in the rest."
    if [leaf["path"] for leaf in before] == [leaf["path"] for leaf in after] and all(map(identical, before, after)):
        return "The outputs agree in shape, type and value."
    return "The outputs are not identical. The values that were sampled agree up to rounding."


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
    largest = _largest_gap(before, after)
    if not largest:
        return {"same": True, "text": _agreement(before, after)}
    if repeatable is False:
        return {"same": True, "text": "The outputs agree in shape and type. Their values vary from run to run."}
    how_much = f", by up to {largest:.2g} of the largest" if math.isfinite(largest) else ""
    doubt = "" if repeatable else " They may vary from run to run."
    return {"same": False, "text": f"The outputs' values differ{how_much}.{doubt}"}
