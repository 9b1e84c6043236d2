"""A program or a part of it as StableHLO, with none of the names, data or weights of the code that it came from."""

from __future__ import annotations

import os
import re
from typing import Any, Callable, Sequence

_TABLE = re.compile(r'dense<(?:"0x\w+"|\[[^>]*\])> : tensor<((?:\d+x)*)(\w+|complex<\w+>)>')
_FEW_INDICES = 8  # So few integers are sizes, offsets or a hash's rotations, which the program needs as they are.
_SYMBOL = re.compile(r'(func\.func (?:private |public )?|module )@("[^"]*"|[\w.$-]+)')
_PARAMETER = re.compile(r"%arg\d+: tensor<((?:\d+x)*)(\w+|complex<\w+>)>")
_NUMPY_TYPES = {"i1": "bool", "bf16": "bfloat16", "complex<f32>": "complex64", "complex<f64>": "complex128"}


def _blank(table: re.Match[str]) -> str:
    sizes, kind = table.groups()
    if kind.startswith(("i", "ui")) and '"' not in table[0] and table[0].count(",") < _FEW_INDICES:
        return table[0]
    value = "(1.0,0.0)" if "complex" in kind else "true" if kind == "i1" else "0" if kind[0] in "iu" else "1.0"
    return f"dense<{value}> : tensor<{sizes}{kind}>"


def anonymous(text: str) -> str:
    """Functions are numbered, and each table of constants becomes one value."""
    names = [name for _, name in _SYMBOL.findall(text) if name != "main"]
    numbered = {name: f"f{number}" for number, name in enumerate(names)}
    text = re.sub(r'@("[^"]*"|[\w.$-]+)', lambda found: "@" + numbered.get(found[1], found[1]), text)
    return _TABLE.sub(_blank, text)


def _numpy_type(kind: str) -> str:
    letters, bits = re.sub(r"\d.*", "", kind), re.sub(r"^\D+", "", kind)
    return _NUMPY_TYPES.get(kind) or {"f": "float", "i": "int", "ui": "uint"}[letters] + bits


def _scalar(value: Any) -> float | None:
    """A scalar may bound a loop, so the program needs it. Of one that is no integer, the first digit does."""
    import numpy as np

    if not isinstance(number := None if value is None else np.asarray(value).item(), (int, float)):
        return None
    return int(number) if isinstance(number, int) else float(f"{number:.0e}") if np.isfinite(number) else None


def standalone(function: Callable[..., Any], types: Sequence[Any], values: Sequence[Any] = ()) -> dict[str, Any]:
    """The text of a function, and each input's type and shape. `values` are those of a real call, if any is known."""
    import jax

    shapes = [jax.ShapeDtypeStruct(each.shape, each.dtype) for each in types]
    text = anonymous(jax.jit(function, keep_unused=True).lower(*shapes).as_text())
    if "callback" in text:
        raise ValueError("it calls back into Python")
    parameters = _PARAMETER.findall(text.partition("@main(")[2].partition("\n")[0])
    inputs = [
        (_numpy_type(kind), [int(size) for size in sizes.split("x")[:-1]], None if sizes else _scalar(value))
        for (sizes, kind), value in zip(parameters, values or [None] * len(types))
    ]
    return {"text": text, "inputs": inputs, "flags": os.environ.get("XLA_FLAGS", "")}
