"""The overhead of a call, on arrays so small that the arithmetic is free.

From reports to jax-ml/jax that small operations are slow, such as jax-ml/jax#1318,
"jax.autograd very slow, and jax.numpy slower than standard numpy".
"""

from __future__ import annotations

from typing import Any, Callable

from ._harness import Eager
from ._workload import Workload, normal

LEAVES = 100


class Dispatch(Eager):
    """Dispatch.

    An operator, an index, a `grad`, and a jitted function of one array and of a tree of them.
    """

    params = quick = ("add", "index", "grad", "jit", "jit_tree")
    param_names = ("call",)
    quick_costly = ("jit",)

    def workload(self, size: str) -> Workload:
        import jax

        calls: dict[str, Callable[[Any], Any]] = {
            "add": lambda x: x + x,
            "index": lambda x: x[1:3],
            "grad": jax.grad(lambda x: (x * x).sum()),
            "jit": jax.jit(lambda x: x + x),
            "jit_tree": jax.jit(lambda tree: sum(tree.values())),
        }
        call = calls[size]
        x = {str(i): normal((4,), i) for i in range(LEAVES)} if size == "jit_tree" else normal((4,))
        return Workload(lambda _, x: call(x), None, x)
