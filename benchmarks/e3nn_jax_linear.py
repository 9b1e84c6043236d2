"""An equivariant `Linear` of the tensor product of an input with itself.

From e3nn/e3nn-jax#38, "Backward pass runtime degradation (Linear + `tensor_product`) in the latest versions".
"""

from __future__ import annotations

from typing import Any

from ._e3nn import OUTPUT, features
from ._harness import Jitted
from ._workload import Workload, model


class HaikuLinear(Jitted):
    """Haiku Linear.

    Haiku's `Linear("1x0e+1x1o")` of `tensor_product(x, x)`.
    """

    params = (0, 1, 2, 3, 5)
    param_names = ("L",)
    quick = (0, 1, 2)
    optional = ("haiku",)
    has_init = True

    def workload(self, size: int) -> Workload:
        import e3nn_jax as e3nn
        import haiku as hk

        def layer(x: Any) -> Any:
            return e3nn.haiku.Linear(OUTPUT)(e3nn.tensor_product(x, x)).array

        net = hk.without_apply_rng(hk.transform(layer))
        return model(net.init, net.apply, features(size))


class FlaxLinear(Jitted):
    """Flax Linear.

    Flax's `Linear("1x0e+1x1o")` of `tensor_product(x, x)`.
    """

    params = (0, 1, 2, 3, 5)
    param_names = ("L",)
    quick = (0, 1, 2)
    quick_costly = (1,)
    optional = ("flax",)
    has_init = True

    def workload(self, size: int) -> Workload:
        import e3nn_jax as e3nn
        import flax.linen  # noqa: F401  (e3nn-jax may hide the error of a Flax that does not import)

        linear = e3nn.flax.Linear(e3nn.Irreps(OUTPUT))
        return model(
            lambda key, x: linear.init(key, e3nn.tensor_product(x, x)),
            lambda params, x: linear.apply(params, e3nn.tensor_product(x, x)).array,
            features(size),
        )
