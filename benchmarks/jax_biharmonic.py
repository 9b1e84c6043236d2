"""The biharmonic operator, as fourth derivatives at 10,000 float64 points.

From jax-ml/jax#21436, "Low calculation performance compared to autograd elementwise_grad".
"""

from __future__ import annotations

from typing import Any, Callable

from ._harness import Eager, Jitted
from ._suite import Program
from ._workload import Workload

POINTS = 10_000

# Each takes a NumPy-like module and two coordinates.
FUNCTIONS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "polynomial": lambda np, x, y: x**4 + 2 * x**2 * y**2 + y**4,
    "waves": lambda np, x, y: np.sin(x) * np.sin(y),
    "exponential": lambda np, x, y: np.exp(x * y),
    "logarithm": lambda np, x, y: np.log(x + y),
}


class JittedOnce(Jitted):
    """Biharmonic, jitted once.

    `vmap` of nested `grad`, compiled once.
    """

    params = quick = tuple(FUNCTIONS)
    param_names = ("function",)
    quick_costly = ("polynomial",)
    phases = ("forward",)
    main_phase = "forward"

    def workload(self, size: str) -> Workload:
        return _with_jax(size)


class _Repeated(Eager):
    param_names = ("function",)
    quick = ("polynomial",)
    quick_costly = ()


class Unjitted(_Repeated):
    """Biharmonic, not jitted.

    The same, operation by operation.
    """

    params = tuple(FUNCTIONS)

    def workload(self, size: str) -> Workload:
        return _with_jax(size)


class JittedAnew(_Repeated):
    """Biharmonic, jitted anew.

    The same in a new `jit` at each call, which therefore traces and compiles.
    """

    params = tuple(FUNCTIONS)

    def workload(self, size: str) -> Workload:
        return _with_jax(size)

    def call(self, phase: str, size: str) -> Program:
        import jax

        function, args = super().call(phase, size)
        return lambda *args: jax.jit(lambda *args: function(*args))(*args), args


class Autograd(_Repeated):
    """Biharmonic in autograd.

    For comparison: autograd's `elementwise_grad`.
    """

    params = tuple(FUNCTIONS)
    optional = ("autograd",)

    def workload(self, size: str) -> Workload:
        import autograd
        import autograd.numpy

        operator = _biharmonic(autograd.elementwise_grad, autograd.numpy, size)
        return Workload(lambda _, points: operator(*points), None, _points())


def _with_jax(name: str) -> Workload:
    import jax

    # For the rest of the process, which measures no other module.
    jax.config.update("jax_enable_x64", True)
    operator = jax.vmap(_biharmonic(jax.grad, jax.numpy, name))
    return Workload(lambda _, points: operator(*points), None, jax.device_put(_points()))


def _biharmonic(grad: Callable[[Any, int], Any], numpy: Any, name: str) -> Callable[[Any, Any], Any]:
    def derivative(*axes: int) -> Any:
        def function(x: Any, y: Any) -> Any:
            return FUNCTIONS[name](numpy, x, y)

        for axis in axes:
            function = grad(function, axis)
        return function

    xxxx, xxyy, yyyy = derivative(0, 0, 0, 0), derivative(0, 0, 1, 1), derivative(1, 1, 1, 1)
    return lambda x, y: xxxx(x, y) + 2 * xxyy(x, y) + yyyy(x, y)


def _points() -> tuple[Any, Any]:
    import numpy as np

    x, y = np.random.RandomState(0).uniform(0.5, 1.5, (2, POINTS))
    return x, y
