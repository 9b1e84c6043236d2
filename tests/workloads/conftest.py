"""These tests run inside a measured environment, from the repository's root: `python -m pytest FILE`."""

import jax
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def single_precision():
    """Undo what a float64 workload sets for its process."""
    yield
    jax.config.update("jax_enable_x64", False)


@pytest.fixture
def check_gradient():
    """Compare a benchmark's gradient with a central difference of its forward pass."""

    def check(suite, size, phase, step=1e-2, rel=2e-2):
        forward, args = suite.program("track_forward_run", size)
        backward, _ = suite.program(f"track_{phase}_run", size)
        gradient = jax.jit(backward)(*args)
        if suite.built(size).with_value:
            gradient = gradient[1]
        which = 1 if phase == "grad_x" else 0
        leaves, tree = jax.tree_util.tree_flatten(args[which])
        slopes = [np.asarray(leaf) for leaf in jax.tree_util.tree_leaves(gradient)]
        norm = float(np.sqrt(sum((slope.astype(float) ** 2).sum() for slope in slopes)))
        assert norm > 0
        jitted = jax.jit(forward)

        # Along the gradient itself, where the difference stands furthest above float32's rounding.
        def loss(distance):
            moved = list(args)
            moved[which] = tree.unflatten(
                [np.asarray(leaf) + distance / norm * slope for leaf, slope in zip(leaves, slopes, strict=True)]
            )
            return np.asarray(jitted(*moved), float).mean()

        assert (loss(step) - loss(-step)) / (2 * step) == pytest.approx(norm, rel=rel)

    return check


@pytest.fixture(autouse=True)
def exact_products():
    """By default a GPU rounds the factors of a float32 product to 10 bits, which the tolerances here do not allow."""
    with jax.default_matmul_precision("float32"):
        yield
