# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "jax==0.8.2",
#     "autograd==1.7.0",
#     "jaxlib==0.8.2",
#     "ml-dtypes==0.5.0",
#     "numpy==2.2.0",
#     "opt-einsum==3.4.0",
#     "scipy==1.14.1",
# ]
# [tool.uv]
# compile-bytecode = true
# ///
"""`uv run reproducer.py` runs the code below with the earlier versions, and then with those above."""
import os, pathlib, shutil, subprocess, sys, tempfile, time

FILES = {
    "benchmarks/jax_recurrent.py": r'''"""A small recurrent network in plain JAX: a loop of little operations, with parameters to differentiate by."""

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
''',
    "benchmarks/__init__.py": r'''
''',
    "benchmarks/_harness.py": r'''class Jitted: ...
''',
    "benchmarks/_workload.py": r'''"""What a workload is, and the programs that follow from it."""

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
''',
    "benchmarks/_suite.py": r'''Program = tuple
''',
    "timed.py": r'''import time
import jax
from benchmarks.jax_recurrent import Recurrent

def timed(label, call):
    started = time.perf_counter()
    result = jax.block_until_ready(call())
    print(f"{label}: {time.perf_counter() - started:.4g} s")
    return result

function, arguments = Recurrent().workload(Recurrent.params[0]).program('forward')
lowered = timed("trace and lower", lambda: jax.jit(function).lower(*arguments))
compiled = timed("compile", lowered.compile)
for _ in range(3):
    timed("run", lambda: compiled(*arguments))
''',
}
COMMAND = ["python", "timed.py"]
EARLIER = ["jax==0.7.2", "autograd==1.7.0", "jaxlib==0.7.2", "ml-dtypes==0.5.0", "numpy==2.2.0", "opt-einsum==3.4.0", "scipy==1.14.1"]

is_earlier = sys.argv[1:] == ["earlier"]
if not is_earlier:
    python = sys.executable
    uv = [os.environ.get("UV", "uv"), "run", "--no-project", "--isolated", "--compile-bytecode", "--python", python]
    subprocess.run([*uv, *(f"--with={each}" for each in EARLIER), "python", __file__, "earlier"], check=True)
with tempfile.TemporaryDirectory() as folder:
    for name, text in FILES.items():
        pathlib.Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(folder, name).write_text(text, encoding="utf-8")
    print("==", "jax 0.7.2" if is_earlier else "jax 0.8.2", flush=True)
    started = time.perf_counter()
    status = subprocess.run(COMMAND, cwd=folder).returncode
    print(f"The whole process took {time.perf_counter() - started:.3f} s" + (f", and exited {status}" if status else ""))
