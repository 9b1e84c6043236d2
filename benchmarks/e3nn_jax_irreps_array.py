"""Operations on an `IrrepsArray` outside `jit`, where its own bookkeeping is the cost.

From e3nn/e3nn-jax#38, "Backward pass runtime degradation (Linear + `tensor_product`) in the latest versions".
"""

from __future__ import annotations

from typing import Any, Callable

from ._e3nn import BATCH
from ._harness import Eager
from ._workload import Workload, normal

IRREPS = "8x0e+8x1o+8x2e"
HALVES = "4x0e+4x0e+4x1o+4x1o+4x2e+4x2e"


class Operations(Eager):
    """IrrepsArray.

    Wrap an array and apply one operation. Some versions cache chunks, so each call wraps anew.
    """

    params = ("create", "chunks", "rechunk", "index", "arithmetic")
    param_names = ("operation",)
    quick = params

    def workload(self, size: str) -> Workload:
        import e3nn_jax as e3nn

        irreps, halves = e3nn.Irreps(IRREPS), e3nn.Irreps(HALVES)
        chunks = _spelling(e3nn.IrrepsArray, "chunks", "list")
        rechunk = _spelling(e3nn.IrrepsArray, "rechunk", "_convert")
        operations: dict[str, Callable[[Any], Any]] = {
            "create": lambda x: x.array,
            "chunks": lambda x: getattr(x, chunks),
            "rechunk": lambda x: getattr(getattr(x, rechunk)(halves), chunks),
            "index": lambda x: x[10:20, "8x1o"].array,
            "arithmetic": lambda x: (2.0 * x + x - x / 4.0).array,
        }
        operation = operations[size]
        return Workload(lambda _, x: operation(e3nn.IrrepsArray(irreps, x)), None, normal((BATCH, irreps.dim)))


def _spelling(owner: type, current: str, former: str) -> str:
    return current if hasattr(owner, current) else former
