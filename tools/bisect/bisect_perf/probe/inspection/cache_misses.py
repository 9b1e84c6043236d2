"""Why a call of a jitted function missed jit's cache, found by comparing it with the last call that missed.

`jax_explain_cache_misses` has no explanation for a static argument, and the oldest versions lack it.
"""

from __future__ import annotations

import contextlib
import inspect
import sys
from typing import Any, Callable, Iterator, NamedTuple, Sequence

_PLAIN = (bool, int, float, str, type(None))
_LONGEST_VALUE = 40


class Call(NamedTuple):
    function: Callable[..., Any]
    static: dict[str, Any]
    traced: dict[str, tuple[Any, list[str]]]
    """For each argument that is traced, the structure of its pytree and the type of each leaf."""


def _type(leaf: Any) -> str:
    if not hasattr(leaf, "dtype"):
        return f"a Python {type(leaf).__name__}"
    return f"{leaf.dtype}[{','.join(map(str, leaf.shape))}]{' (weak)' if getattr(leaf, 'weak_type', False) else ''}"


def call_of(
    function: Callable[..., Any], static: tuple[Sequence[int], Sequence[str]], args: Sequence[Any], kwargs: Any
) -> Call:
    """`static` holds jit's `static_argnums` and `static_argnames`."""
    names: list[str] = []
    with contextlib.suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    names += [f"number {position}" for position in range(len(names), len(args))]
    static_names = {*static[1], *(names[: len(args)][at] for at in static[0] if -len(args) <= at < len(args))}
    call = Call(function, {}, {})
    for name, value in (*zip(names, args), *kwargs.items()):
        if name in static_names:
            call.static[name] = value
        else:
            leaves, structure = sys.modules["jax"].tree_util.tree_flatten(value)
            call.traced[name] = (structure, [_type(leaf) for leaf in leaves])
    return call


def _shown(value: Any) -> str:
    text = repr(value) if isinstance(value, _PLAIN) else ""
    return text if len(text) <= _LONGEST_VALUE else ""


def _compares_by_identity(value: Any) -> bool:
    return not any(vars(kind).get("__eq__") for kind in type(value).__mro__[:-1])


def _differences(earlier: Call, later: Call) -> Iterator[tuple[str, str, str, str]]:
    if earlier.function is not later.function and earlier.function != later.function:
        yield "function", "", "", ""
    for name, new in later.static.items():
        if (old := earlier.static.get(name, new)) is not new and old != new:
            if type(old) is type(new) and _compares_by_identity(new):
                yield "identity", name, "", type(new).__name__
            else:
                yield "value", name, _shown(old), _shown(new)
    for name, (structure, leaves) in later.traced.items():
        old_structure, old_leaves = earlier.traced.get(name, (structure, leaves))
        if old_structure != structure:
            yield "structure", name, "", ""
        yield from (("type", name, old, new) for old, new in zip(old_leaves, leaves) if old != new)


def difference(earlier: Call, later: Call) -> tuple[str, str, str, str] | None:
    """The kind of the first difference, the argument's name, and what it was and is."""
    return next(_differences(earlier, later), None)
