# /// script
# requires-python = "==3.11.*"
# dependencies = [
#     "e3nn-jax==0.19.2",
#     "absl-py==1.4.0",
#     "attrs==23.1.0",
#     "cached-property==1.5.2",
#     "chex==0.1.7",
#     "dm-haiku==0.0.9",
#     "dm-tree==0.1.8",
#     "etils==1.2.0",
#     "flax==0.6.8",
#     "importlib-resources==5.12.0",
#     "jax==0.4.13",
#     "jaxlib==0.4.13",
#     "jmp==0.0.4",
#     "markdown-it-py==2.2.0",
#     "mdurl==0.1.2",
#     "ml-dtypes==0.1.0",
#     "mpmath==1.3.0",
#     "msgpack==1.0.5",
#     "nest-asyncio==1.5.6",
#     "numpy==1.24.2",
#     "opt-einsum==3.3.0",
#     "optax==0.1.4",
#     "orbax==0.1.7",
#     "pygments==2.14.0",
#     "pyyaml==6.0",
#     "rich==13.3.3",
#     "scipy==1.10.1",
#     "sympy==1.11.1",
#     "tabulate==0.9.0",
#     "tensorstore==0.1.35",
#     "toolz==0.12.0",
#     "tqdm==4.65.0",
#     "typing-extensions==4.5.0",
# ]
# [tool.uv]
# compile-bytecode = true
# ///
"""`uv run reproducer.py` runs the code below with the earlier versions, and then with those above."""
import os, pathlib, shutil, subprocess, sys, tempfile, time

FILES = {
    "benchmarks/e3nn_jax_linear.py": r'''"""An equivariant `Linear` of the tensor product of an input with itself.

From e3nn/e3nn-jax#38, "Backward pass runtime degradation (Linear + `tensor_product`) in the latest versions".
"""

from __future__ import annotations

from typing import Any

from ._e3nn import OUTPUT, features
from ._harness import Jitted
from ._workload import Workload, model


class HaikuLinear(Jitted):
    """Haiku Linear.

    Haiku's `Linear("1x0e+1x1o")` of `tensor_product(x, x)`.
    """

    params = (0, 1, 2, 3, 5)
    param_names = ("L",)
    quick = (0, 1, 2)
    optional = ("haiku",)
    has_init = True

    def workload(self, size: int) -> Workload:
        import e3nn_jax as e3nn
        import haiku as hk

        def layer(x: Any) -> Any:
            return e3nn.haiku.Linear(OUTPUT)(e3nn.tensor_product(x, x)).array

        net = hk.without_apply_rng(hk.transform(layer))
        return model(net.init, net.apply, features(size))


class FlaxLinear(Jitted):
    """Flax Linear.

    Flax's `Linear("1x0e+1x1o")` of `tensor_product(x, x)`.
    """

    params = (0, 1, 2, 3, 5)
    param_names = ("L",)
    quick = (0, 1, 2)
    quick_costly = (1,)
    optional = ("flax",)
    has_init = True

    def workload(self, size: int) -> Workload:
        import e3nn_jax as e3nn
        import flax.linen  # noqa: F401  (e3nn-jax may hide the error of a Flax that does not import)

        linear = e3nn.flax.Linear(e3nn.Irreps(OUTPUT))
        return model(
            lambda key, x: linear.init(key, e3nn.tensor_product(x, x)),
            lambda params, x: linear.apply(params, e3nn.tensor_product(x, x)).array,
            features(size),
        )
''',
    "benchmarks/__init__.py": r'''
''',
    "benchmarks/_e3nn.py": r'''"""What the e3nn-jax workloads share."""

from __future__ import annotations

from typing import Any

OUTPUT = "1x0e+1x1o"
COPIES = 8
BATCH = 100


def features(lmax: int) -> Any:
    """A batch of random features: copies of the spherical harmonics up to `lmax`."""
    import e3nn_jax as e3nn
    import jax

    return e3nn.normal(COPIES * e3nn.Irreps.spherical_harmonics(lmax), jax.random.PRNGKey(0), (BATCH,))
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
from benchmarks.e3nn_jax_linear import HaikuLinear

def timed(label, call):
    started = time.perf_counter()
    result = jax.block_until_ready(call())
    print(f"{label}: {time.perf_counter() - started:.4g} s")
    return result

function, arguments = HaikuLinear().workload(HaikuLinear.params[1]).program('grad_x')
lowered = timed("trace and lower", lambda: jax.jit(function).lower(*arguments))
compiled = timed("compile", lowered.compile)
for _ in range(3):
    timed("run", lambda: compiled(*arguments))
''',
}
COMMAND = ["python", "timed.py"]
EARLIER = ["e3nn-jax==0.19.1", "absl-py==1.4.0", "attrs==23.1.0", "cached-property==1.5.2", "chex==0.1.7", "dm-haiku==0.0.9", "dm-tree==0.1.8", "etils==1.2.0", "flax==0.6.8", "importlib-resources==5.12.0", "jax==0.4.13", "jaxlib==0.4.13", "jmp==0.0.4", "markdown-it-py==2.2.0", "mdurl==0.1.2", "ml-dtypes==0.1.0", "mpmath==1.3.0", "msgpack==1.0.5", "nest-asyncio==1.5.6", "numpy==1.24.2", "opt-einsum==3.3.0", "optax==0.1.4", "orbax==0.1.7", "pygments==2.14.0", "pyyaml==6.0", "rich==13.3.3", "scipy==1.10.1", "sympy==1.11.1", "tabulate==0.9.0", "tensorstore==0.1.35", "toolz==0.12.0", "tqdm==4.65.0", "typing-extensions==4.5.0"]

is_earlier = sys.argv[1:] == ["earlier"]
if not is_earlier:
    python = sys.executable
    uv = [os.environ.get("UV", "uv"), "run", "--no-project", "--isolated", "--compile-bytecode", "--python", python]
    subprocess.run([*uv, *(f"--with={each}" for each in EARLIER), "python", __file__, "earlier"], check=True)
with tempfile.TemporaryDirectory() as folder:
    for name, text in FILES.items():
        pathlib.Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(folder, name).write_text(text, encoding="utf-8")
    print("==", "e3nn-jax 0.19.1" if is_earlier else "e3nn-jax 0.19.2", flush=True)
    started = time.perf_counter()
    status = subprocess.run(COMMAND, cwd=folder).returncode
    print(f"The whole process took {time.perf_counter() - started:.3f} s" + (f", and exited {status}" if status else ""))
