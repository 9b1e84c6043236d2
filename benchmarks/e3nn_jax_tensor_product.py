"""The tensor product of an input with itself, with no layer after it.

From e3nn/e3nn-jax#38, "Backward pass runtime degradation (Linear + `tensor_product`) in the latest versions".
"""

from __future__ import annotations

from ._e3nn import OUTPUT, features
from ._harness import Jitted
from ._workload import Workload, stateless


class TensorProduct(Jitted):
    """Tensor product.

    `tensor_product(x, x)`, with its output filtered to the irreps of `1x0e+1x1o`.
    """

    params = (0, 1, 2, 3, 5)
    param_names = ("L",)
    quick = (0, 1, 2)
    quick_costly = (1,)
    phases = ("forward", "grad_x")

    def workload(self, size: int) -> Workload:
        import e3nn_jax as e3nn

        keep = [ir for _, ir in e3nn.Irreps(OUTPUT)]
        return stateless(lambda x: e3nn.tensor_product(x, x, filter_ir_out=keep).array, features(size))
