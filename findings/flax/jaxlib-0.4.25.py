# /// script
# requires-python = "==3.12.*"
# dependencies = [
#     "flax==0.8.5",
#     "absl-py==2.1.0",
#     "chex==0.1.86",
#     "etils==1.9.2",
#     "fsspec==2024.6.0",
#     "importlib-resources==6.4.0",
#     "jax==0.4.30",
#     "jaxlib==0.4.30",
#     "markdown-it-py==3.0.0",
#     "mdurl==0.1.2",
#     "ml-dtypes==0.4.0",
#     "msgpack==1.0.8",
#     "nest-asyncio==1.6.0",
#     "numpy==2.0.0",
#     "opt-einsum==3.3.0",
#     "optax==0.2.2",
#     "orbax-checkpoint==0.5.20",
#     "protobuf==5.27.2",
#     "pygments==2.18.0",
#     "pyyaml==6.0.1",
#     "rich==13.7.1",
#     "scipy==1.14.0",
#     "setuptools==70.1.1",
#     "tensorstore==0.1.63",
#     "toolz==0.12.1",
#     "typing-extensions==4.12.2",
#     "zipp==3.19.2",
# ]
# [tool.uv]
# compile-bytecode = true
# ///
"""`uv run reproducer.py` runs the code below with the earlier versions, and then with those above."""
import os, pathlib, shutil, subprocess, sys, tempfile, time

FILES = {
    "benchmarks/flax_patch_embedding.py": r'''"""The patch embedding of a vision transformer, alone.

From jax-ml/jax#23085, "Performance Discrepancy in `jax.value_and_grad` for Different `argnums`".
"""

from __future__ import annotations

from typing import Any

from ._harness import Jitted
from ._patches import by_convolution, by_reshape
from ._workload import Workload, model, normal

WIDTH = 96
IMAGES = (2, 224, 224, 3)


class _Embedding(Jitted):
    param_names = ("patch",)
    has_init = True
    has_grad_ratio = True


class Convolution(_Embedding):
    """Patch embedding by convolution.

    A convolution whose stride is its kernel's size.
    """

    params = quick = (14, 16, 32)

    def workload(self, size: int) -> Workload:
        return _squared(by_convolution(size, WIDTH))


class Reshape(_Embedding):
    """Patch embedding by reshape.

    The control: a reshape and a dense layer.
    """

    params = quick = (14, 16, 32)
    quick_costly = ()

    def workload(self, size: int) -> Workload:
        return _squared(by_reshape(size, WIDTH))


def _squared(layer: Any) -> Workload:
    # The gradient of a linear layer's plain mean is the same for every patch, which a compiler could exploit.
    return model(layer.init, lambda params, x: layer.apply(params, x) ** 2, normal(IMAGES))
''',
    "benchmarks/__init__.py": r'''
''',
    "benchmarks/_harness.py": r'''class Jitted: ...
''',
    "benchmarks/_patches.py": r'''"""Two equivalent ways to embed an image's patches, as Flax layers."""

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
from benchmarks.flax_patch_embedding import Convolution

def timed(label, call):
    started = time.perf_counter()
    result = jax.block_until_ready(call())
    print(f"{label}: {time.perf_counter() - started:.4g} s")
    return result

function, arguments = Convolution().workload(Convolution.params[1]).program('grad_x')
lowered = timed("trace and lower", lambda: jax.jit(function).lower(*arguments))
compiled = timed("compile", lowered.compile)
for _ in range(3):
    timed("run", lambda: compiled(*arguments))
''',
}
COMMAND = ["python", "timed.py"]
EARLIER = ["flax==0.8.0", "absl-py==2.1.0", "chex==0.1.85", "etils==1.6.0", "fsspec==2023.12.2", "importlib-resources==6.1.1", "jax==0.4.23", "jaxlib==0.4.23", "markdown-it-py==3.0.0", "mdurl==0.1.2", "ml-dtypes==0.3.2", "msgpack==1.0.7", "nest-asyncio==1.6.0", "numpy==1.26.3", "opt-einsum==3.3.0", "optax==0.1.8", "orbax-checkpoint==0.5.1", "protobuf==4.25.2", "pygments==2.17.2", "pyyaml==6.0.1", "rich==13.7.0", "scipy==1.12.0", "setuptools==69.0.3", "tensorstore==0.1.52", "toolz==0.12.0", "typing-extensions==4.9.0", "zipp==3.17.0"]

is_earlier = sys.argv[1:] == ["earlier"]
if not is_earlier:
    python = sys.executable
    uv = [os.environ.get("UV", "uv"), "run", "--no-project", "--isolated", "--compile-bytecode", "--python", python]
    subprocess.run([*uv, *(f"--with={each}" for each in EARLIER), "python", __file__, "earlier"], check=True)
os.environ["OPENBLAS_CORETYPE"] = "Haswell"
os.environ["OPENBLAS_L2_SIZE"] = "512"
with tempfile.TemporaryDirectory() as folder:
    for name, text in FILES.items():
        pathlib.Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        pathlib.Path(folder, name).write_text(text, encoding="utf-8")
    print("==", "flax 0.8.0" if is_earlier else "flax 0.8.5", flush=True)
    started = time.perf_counter()
    status = subprocess.run(COMMAND, cwd=folder).returncode
    print(f"The whole process took {time.perf_counter() - started:.3f} s" + (f", and exited {status}" if status else ""))
