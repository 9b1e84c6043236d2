"""A small description of what a benchmark returned, to tell whether two processes did the same work."""

from __future__ import annotations

import hashlib
import numbers
import sys
from typing import Any, Iterator

_MOST_LEAVES = 200  # This and the next keep the description small, however large the result is.
_VALUES = 64  # So many values are taken from each array, evenly spaced.


def _leaves(value: Any, depth: int = 0) -> Iterator[Any]:
    jax = sys.modules.get("jax")
    if isinstance(value, (list, tuple)) and value and all(isinstance(item, numbers.Real) for item in value):
        yield value
    elif isinstance(value, (list, tuple, dict)) and depth < 8:
        items = [value[key] for key in sorted(value, key=str)] if isinstance(value, dict) else value
        for item in items:
            yield from _leaves(item, depth + 1)
    else:
        yield from jax.tree_util.tree_leaves(value) if jax else [value]


def _leaf(value: Any) -> dict[str, Any]:
    """Describe one array, number or other value. Text is hashed, since it may be private."""
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        found = {"type": str(value.dtype), "shape": [int(size) for size in value.shape]}
        try:
            flat = sys.modules["numpy"].asarray(value).ravel()
            some = flat[:: max(1, flat.size // _VALUES)][:_VALUES]
            values = [*(some.real + some.imag), abs(flat).mean()] if flat.size else []
            return {**found, "values": [float(each) for each in values]}
        except Exception:
            return found
    if isinstance(value, numbers.Real):
        return {"type": type(value).__name__, "shape": [], "values": [float(value)]}
    if isinstance(value, (list, tuple)):
        values = [*value[:: max(1, len(value) // _VALUES)][:_VALUES], sum(map(abs, value)) / len(value)]
        return {"type": type(value).__name__, "shape": [len(value)], "values": [float(each) for each in values]}
    if isinstance(value, (str, bytes)):
        return {"type": type(value).__name__, "shape": [], "hash": hashlib.sha256(repr(value).encode()).hexdigest()}
    return {"type": type(value).__name__, "shape": [len(value)] if isinstance(value, (set, frozenset)) else []}


def describe(value: Any) -> list[dict[str, Any]] | None:
    if value is None:
        return None
    try:
        return [_leaf(leaf) for _, leaf in zip(range(_MOST_LEAVES), _leaves(value))]
    except Exception:
        return None
