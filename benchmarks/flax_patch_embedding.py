"""The patch embedding of a vision transformer, alone.

From jax-ml/jax#23085, "Performance Discrepancy in `jax.value_and_grad` for Different `argnums`".
"""

from __future__ import annotations

from typing import Any

from ._harness import Jitted
from ._patches import by_convolution, by_reshape
from ._workload import Workload, model, normal

WIDTH = 96
IMAGES = (2, 224, 224, 3)


class _Embedding(Jitted):
    param_names = ("patch",)
    has_init = True
    has_grad_ratio = True


class Convolution(_Embedding):
    """Patch embedding by convolution.

    A convolution whose stride is its kernel's size.
    """

    params = quick = (14, 16, 32)

    def workload(self, size: int) -> Workload:
        return _squared(by_convolution(size, WIDTH))


class Reshape(_Embedding):
    """Patch embedding by reshape.

    The control: a reshape and a dense layer.
    """

    params = quick = (14, 16, 32)
    quick_costly = ()

    def workload(self, size: int) -> Workload:
        return _squared(by_reshape(size, WIDTH))


def _squared(layer: Any) -> Workload:
    # The gradient of a linear layer's plain mean is the same for every patch, which a compiler could exploit.
    return model(layer.init, lambda params, x: layer.apply(params, x) ** 2, normal(IMAGES))
