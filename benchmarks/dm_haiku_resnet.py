"""The log-posterior of a Bayesian ResNet with filter response normalisation.

From a public report on the speed of `value_and_grad` for such a ResNet-20 in Haiku.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ._harness import Eager, Jitted
from ._workload import PHASES, Workload, model, normal

CLASSES = 10
PRIOR_VARIANCE = 0.2


class _Shape(NamedTuple):
    widths: tuple[int, ...]
    blocks: int
    """Residual blocks at each width."""
    images: tuple[int, ...]


SHAPES = {
    "resnet4": _Shape((16,), 1, (4, 16, 16, 3)),
    "resnet20": _Shape((16, 32, 64), 3, (100, 32, 32, 3)),
}


class JittedResNet(Jitted):
    """Jitted ResNet.

    Under `jit`.
    """

    params = tuple(SHAPES)
    quick = ("resnet4",)
    full_only = ("grad_params_first_call",)
    main_phase = "grad_params"
    has_init = True
    has_first_call = True

    def workload(self, size: str) -> Workload:
        return _log_posterior(SHAPES[size])


class EagerResNet(Eager):
    """Eager ResNet.

    Operation by operation.
    """

    params = tuple(SHAPES)
    quick = ("resnet4",)
    full_only = ("grad_x_run", "peak_memory", "device_memory")
    phases = PHASES
    main_phase = "grad_params"
    has_first_call = True

    def workload(self, size: str) -> Workload:
        return _log_posterior(SHAPES[size])


def _log_posterior(shape: _Shape) -> Workload:
    import haiku as hk
    import jax
    import numpy as np

    net = hk.without_apply_rng(hk.transform(lambda images: _logits(shape, images)))
    labels = np.eye(CLASSES, dtype="float32")[np.arange(shape.images[0]) % CLASSES]

    def log_posterior(params: Any, images: Any) -> Any:
        likelihood = (labels * jax.nn.log_softmax(net.apply(params, images))).sum()
        squares = sum((leaf**2).sum() for leaf in jax.tree_util.tree_leaves(params))
        return likelihood - squares / (2 * PRIOR_VARIANCE)

    return model(net.init, log_posterior, normal(shape.images))._replace(with_value=True)


def _logits(shape: _Shape, images: Any) -> Any:
    import haiku as hk
    import jax
    import jax.numpy as jnp

    class FilterResponseNorm(hk.Module):  # type: ignore[misc]
        def __call__(self, x: Any) -> Any:
            scale = hk.get_parameter("scale", x.shape[-1:], init=jnp.ones)
            offset = hk.get_parameter("offset", x.shape[-1:], init=jnp.zeros)
            threshold = hk.get_parameter("threshold", x.shape[-1:], init=jnp.zeros)
            x = x * jax.lax.rsqrt((x * x).mean(axis=(1, 2), keepdims=True) + 1e-6)
            return jnp.maximum(scale * x + offset, threshold)

    x = FilterResponseNorm()(hk.Conv2D(shape.widths[0], 3)(images))
    for width in shape.widths:
        for _ in range(shape.blocks):
            stride = 1 if width == x.shape[-1] else 2
            y = FilterResponseNorm()(hk.Conv2D(width, 3, stride)(x))
            y = FilterResponseNorm()(hk.Conv2D(width, 3)(y))
            x = y + (x if stride == 1 else hk.Conv2D(width, 1, stride)(x))
    return hk.Linear(CLASSES)(x.mean(axis=(1, 2)))
