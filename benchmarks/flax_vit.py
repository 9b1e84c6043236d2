"""A vision transformer with a cross-entropy loss. A size is a model and a patch size: `base16` is ViT-B/16.

From jax-ml/jax#23085, "Performance Discrepancy in `jax.value_and_grad` for Different `argnums`".
"""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

from ._harness import Jitted
from ._patches import by_convolution, by_reshape
from ._workload import Workload, model, normal


class _Shape(NamedTuple):
    layers: int
    width: int
    heads: int
    batch: int
    grid: int | None
    """Patches along a side of the image; None for 224 pixels."""
    classes: int


SHAPES = {"tiny": _Shape(1, 32, 2, 2, 4, 10), "base": _Shape(12, 768, 12, 8, None, 1000)}
SIZES = ("tiny14", "tiny16", "tiny32", "base14", "base16", "base32")


class _ViT(Jitted):
    optional = ("optax",)
    has_init = True
    has_grad_ratio = True


class ConvolutionViT(_ViT):
    """ViT with a convolution.

    Patches are embedded by a strided convolution.
    """

    params = SIZES
    quick = ("tiny16",)
    full_only = ("init",)

    def workload(self, size: str) -> Workload:
        return _vit(size, by_convolution)


class ReshapeViT(_ViT):
    """ViT with a reshape.

    The control: patches are embedded by a reshape and a dense layer.
    """

    params = SIZES
    quick = ("tiny16",)
    quick_costly = ()

    def workload(self, size: str) -> Workload:
        return _vit(size, by_reshape)


def _vit(size: str, embedding: Callable[[int, int], Any]) -> Workload:
    import flax.linen as nn
    import numpy as np
    import optax

    shape, patch = SHAPES[size[:-2]], int(size[-2:])
    side = shape.grid * patch if shape.grid else 224
    labels = np.eye(shape.classes, dtype="float32")[: shape.batch]

    def logits(module: Any, images: Any) -> Any:
        x = embedding(patch, shape.width)(images).reshape(shape.batch, -1, shape.width)
        x = x + module.param("position", nn.initializers.normal(0.02), x.shape[1:])
        for _ in range(shape.layers):
            y = nn.LayerNorm()(x)
            x = x + nn.MultiHeadDotProductAttention(shape.heads)(y, y)
            y = nn.gelu(nn.Dense(4 * shape.width)(nn.LayerNorm()(x)))
            x = x + nn.Dense(shape.width)(y)
        return nn.Dense(shape.classes)(nn.LayerNorm()(x).mean(axis=1))

    class ViT(nn.Module):  # type: ignore[misc]
        __call__ = nn.compact(logits)

    def loss(params: Any, images: Any) -> Any:
        return optax.softmax_cross_entropy(ViT().apply(params, images), labels)

    return model(ViT().init, loss, normal((shape.batch, side, side, 3)))
