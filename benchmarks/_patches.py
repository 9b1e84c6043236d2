"""Two equivalent ways to embed an image's patches, as Flax layers."""

from __future__ import annotations

from typing import Any


def by_convolution(patch: int, width: int) -> Any:
    import flax.linen as nn

    return nn.Conv(width, (patch, patch), (patch, patch), "VALID")


def by_reshape(patch: int, width: int) -> Any:
    import flax.linen as nn

    def split(images: Any) -> Any:
        batch, side, _, channels = images.shape
        grid = side // patch
        patches = images.reshape(batch, grid, patch, grid, patch, channels).swapaxes(2, 3)
        return patches.reshape(batch, grid, grid, -1)

    return nn.Sequential([split, nn.Dense(width)])
