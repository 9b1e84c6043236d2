"""A training step of a narrow MLP in NNX, whose cost is Python walking the module graph.

From google/flax#4045, "Significant performance difference of NNX relative to equinox".
"""

from __future__ import annotations

import inspect
from typing import Any

from ._harness import Eager
from ._suite import Program
from ._workload import Workload, normal

WIDTH = 16
BATCH = 8


class TrainStep(Eager):
    """NNX training step.

    One call of an `nnx.jit` step that differentiates the loss and updates the model in place.
    """

    params = (4, 32)
    param_names = ("layers",)
    quick = (4,)
    optional = ("flax.nnx", "optax")
    phases = ("grad_params",)
    main_phase = "grad_params"
    has_init = True

    def workload(self, size: int) -> Workload:
        import jax
        from flax import nnx

        def mlp(**options: Any) -> Any:
            rngs = nnx.Rngs(0)
            return nnx.Sequential(*(nnx.Linear(WIDTH, WIDTH, rngs=rngs, **options) for _ in range(size)))

        def squared_error(net: Any, x: Any) -> Any:
            y = x
            for layer in net.layers:
                y = jax.numpy.tanh(layer(y))
            return (y - x) ** 2

        net = mlp(kernel_init=lambda key, shape, dtype: normal(shape, 1, WIDTH**-0.5))
        return Workload(squared_error, net, normal((BATCH, WIDTH)), lambda: nnx.state(mlp()))

    def call(self, phase: str, size: int) -> Program:
        import optax
        from flax import nnx

        workload = self.built(size)
        optimizer = nnx.Optimizer(workload.params, optax.adam(1e-3), wrt=nnx.Param)
        # Older optimizers hold their model.
        takes_model = "model" in inspect.signature(optimizer.update).parameters

        def step(net: Any, optimizer: Any, x: Any) -> Any:
            loss, grads = nnx.value_and_grad(lambda net: workload.function(net, x).mean())(net)
            optimizer.update(*((net, grads) if takes_model else (grads,)))
            return loss

        return nnx.jit(step), (workload.params, optimizer, workload.x)
