"""A small recurrent network in plain JAX: a loop of little operations, with parameters to differentiate by."""

from typing import Any

from ._harness import Jitted
from ._workload import Workload, normal


class Recurrent(Jitted):
    """Recurrent network.

    A `scan` over a sequence.
    """

    params = (16, 256)
    param_names = ("width",)
    quick = (16,)

    def workload(self, size: int) -> Workload:
        import jax
        import jax.numpy as jnp

        def network(weights: Any, inputs: Any) -> Any:
            def step(state: Any, x: Any) -> Any:
                state = jnp.tanh(state @ weights["state"] + x @ weights["input"])
                return state, state

            return jax.lax.scan(step, jnp.zeros_like(inputs[0]), inputs)[1] ** 2

        weights = {
            name: normal((size, size), seed, 0.5 * size**-0.5) for seed, name in enumerate(("state", "input"), 1)
        }
        return Workload(network, weights, normal((200, 4, size)))
