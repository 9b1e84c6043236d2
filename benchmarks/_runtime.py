"""Put JAX in a known state, on any of its versions."""

from __future__ import annotations

import functools
from typing import TypeVar

T = TypeVar("T")


@functools.lru_cache(maxsize=None)
def start() -> None:
    """Pay what JAX charges once a process, so that no measure does."""
    import jax
    import numpy as np

    if hasattr(jax.config, "jax_enable_compilation_cache"):
        jax.config.update("jax_enable_compilation_cache", False)
    wait(jax.jit(jax.grad(lambda x: x * x))(np.float32(1)))


def clear_caches() -> None:
    """Forget what has been traced and compiled. Executables that the caller holds stay valid."""
    import jax

    if hasattr(jax, "clear_caches"):
        jax.clear_caches()


def wait(result: T) -> T:
    """Block until every array in a result is computed.

    `jax.block_until_ready` rebuilds the tree in some versions, which for a custom node takes time.
    """
    import jax

    for leaf in jax.tree_util.tree_leaves(result):
        if hasattr(leaf, "block_until_ready"):
            leaf.block_until_ready()
    return result
