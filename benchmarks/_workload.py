"""What a workload is, and the programs that follow from it."""

from __future__ import annotations

import math
from typing import Any, Callable, NamedTuple, Sequence

from ._suite import Program

PHASES = ("forward", "grad_x", "grad_params")


class Workload(NamedTuple):
    """`function(params, x)`. The loss that is differentiated is the mean of its result."""

    function: Callable[[Any, Any], Any]
    params: Any
    x: Any
    init: Callable[[], Any] | None = None
    """Makes the parameters as a user would."""
    with_value: bool = False
    """Differentiate with `value_and_grad`, which keeps the whole forward pass alive."""

    def program(self, phase: str) -> Program:
        import jax

        def forward(params: Any, x: Any) -> Any:
            return self.function(params, x)

        def loss(params: Any, x: Any) -> Any:
            return self.function(params, x).mean()

        grad = jax.value_and_grad if self.with_value else jax.grad
        functions = {"forward": forward, "grad_x": grad(loss, 1), "grad_params": grad(loss, 0)}
        return functions[phase], (self.params, self.x)


def model(init: Callable[[Any, Any], Any], apply: Callable[[Any, Any], Any], x: Any) -> Workload:
    """The workload of a Haiku or Flax model.

    Its parameters are seeded noise in the shapes that `init` gives, since running `init` takes seconds.
    """
    import jax

    def initialise(x: Any) -> Any:
        return init(jax.random.PRNGKey(0), x)

    shapes, tree = jax.tree_util.tree_flatten(jax.eval_shape(initialise, x))
    weights = [
        normal(leaf.shape, seed, scale=math.prod(leaf.shape[:-1]) ** -0.5) for seed, leaf in enumerate(shapes, start=1)
    ]
    return Workload(apply, jax.tree_util.tree_unflatten(tree, weights), x, lambda: initialise(x))


def stateless(function: Callable[[Any], Any], x: Any) -> Workload:
    """The workload of a function with no parameters.

    It is traced once, as a model's `init` is: the tables that a library fills on first use
    would otherwise be charged to whichever phase came first.
    """
    import jax

    jax.eval_shape(function, x)
    return Workload(lambda _, x: function(x), None, x)


def normal(shape: Sequence[int], seed: int = 0, scale: float = 1.0) -> Any:
    """Seeded float32 noise on the default device, made with no compilation."""
    import jax
    import numpy as np

    return jax.device_put(np.asarray(scale * np.random.RandomState(seed).standard_normal(shape), "float32"))
