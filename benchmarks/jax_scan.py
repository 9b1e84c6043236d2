"""A recurrence that makes row i of a table from rows i-1 and i-2, written five ways.

The work is linear in the number of rows, but the gradient of an in-place write can be quadratic.
From jax-ml/jax#10197, "Big performance discrepancy between JAX and TensorFlow with in-place updates";
the guarded write is from jax-ml/jax#15906, "Efficiency of scan in backprop; TensorArray?".
"""

from __future__ import annotations

import functools
from typing import Any

from ._harness import Eager, Jitted
from ._scaling import exponent
from ._suite import Measure, Program, Suite
from ._timing import Reading
from ._workload import Workload, normal

FIRST_ROWS = (2, 10, 10)
LENGTHS = (100, 200, 400, 800, 1600)


class _Recurrence(Jitted):
    param_names = ("n",)
    phases = ("forward", "grad_x")


class RowWrite(_Recurrence):
    """Row write in a scan.

    A `scan` that carries the whole table and writes one row of it.
    """

    params = LENGTHS
    quick = (200, 800)

    def workload(self, size: int) -> Workload:
        return Workload(lambda _, x: _write_rows(x, size, guarded=False), None, normal(FIRST_ROWS))


class GuardedWrite(_Recurrence):
    """Guarded row write in a scan.

    The same, with a `jnp.where` around the write.
    """

    params = LENGTHS
    quick = (200,)
    quick_costly = ()

    def workload(self, size: int) -> Workload:
        return Workload(lambda _, x: _write_rows(x, size, guarded=True), None, normal(FIRST_ROWS))


class TwoRows(_Recurrence):
    """Scan over two rows.

    A `scan` that carries only the last two rows.
    """

    params = LENGTHS
    quick = (200,)
    quick_costly = ()

    def workload(self, size: int) -> Workload:
        import jax

        def step(rows: Any, _: None) -> Any:
            row = _next_row(jax.numpy, *rows)
            return (rows[1], row), row

        def table(_: None, x: Any) -> Any:
            return jax.numpy.concatenate([x, jax.lax.scan(step, (x[0], x[1]), None, size - 2)[1]])

        return Workload(table, None, normal(FIRST_ROWS))


class Unrolled(_Recurrence):
    """Unrolled row write.

    A Python loop, which `jit` unrolls. Its compile time limits it to short tables.
    """

    params = (12, 25, 50, 100)
    quick = (12,)
    quick_costly = ()

    def workload(self, size: int) -> Workload:
        import jax.numpy as jnp

        def table(_: None, x: Any) -> Any:
            rows = [x[0], x[1]]
            while len(rows) < size:
                rows.append(_next_row(jnp, *rows[-2:]))
            return jnp.stack(rows)

        return Workload(table, None, normal(FIRST_ROWS))


class TensorArray(Eager):
    """Row write in TensorFlow.

    For comparison: TensorFlow's `while_loop` over a `TensorArray`, in a `tf.function`.
    """

    params = LENGTHS
    param_names = ("n",)
    quick = (200,)
    quick_costly = ()
    optional = ("tensorflow",)
    phases = ("forward", "grad_x")
    main_phase = "grad_x"

    def workload(self, size: int) -> Workload:
        import tensorflow as tf

        def step(i: Any, rows: Any) -> Any:
            return i + 1, rows.write(i, _next_row(tf, rows.read(i - 2), rows.read(i - 1)))

        def table(_: None, x: Any) -> Any:
            rows = tf.TensorArray(x.dtype, size, clear_after_read=False, element_shape=x.shape[1:])
            rows = rows.write(0, x[0]).write(1, x[1])
            return tf.while_loop(lambda i, _: i < size, step, (2, rows))[1].stack()

        return Workload(table, None, tf.constant(normal(FIRST_ROWS).tolist()))

    def call(self, phase: str, size: int) -> Program:
        import tensorflow as tf

        workload = self.built(size)

        def graph(x: Any) -> Any:
            table = workload.function(None, x)
            return table if phase == "forward" else tf.gradients(tf.reduce_mean(table), x)[0]

        function = tf.function(graph, autograph=False)
        return lambda x: function(x).numpy(), (workload.x,)


# Each variant, and the lengths that its exponent is fitted to.
_FITS: dict[str, tuple[type[Jitted], tuple[int, ...]]] = {
    "row_write": (RowWrite, (200, 400, 800)),
    "guarded_write": (GuardedWrite, (100, 200, 400)),
    "two_rows": (TwoRows, (400, 800, 1600)),
    "unrolled": (Unrolled, (25, 50, 100)),
}


class Scaling(Suite):
    """Row write.

    The exponent of run time in the number of rows: 1 is linear, 2 quadratic.
    """

    params = tuple(_FITS)
    param_names = ("variant",)
    quick = ("row_write", "two_rows")
    full_only = ("forward_exponent",)

    @classmethod
    def measures(cls) -> list[Measure]:
        return [
            Measure(phase + "_exponent", functools.partial(cls._fit, phase=phase), "exponent")
            for phase in _Recurrence.phases
        ]

    def _fit(self, size: str, phase: str) -> Reading:
        variant, lengths = _FITS[size]
        return Reading(exponent({n: variant().stages(phase, n).run.value for n in lengths}))


def _next_row(numpy: Any, before_last: Any, last: Any) -> Any:
    # Values and gradients shrink slowly, so they never reach the denormal range.
    return 0.5 * (before_last + numpy.sin(last))


def _write_rows(x: Any, n: int, guarded: bool) -> Any:
    import jax
    import jax.numpy as jnp

    def step(table: Any, i: Any) -> Any:
        written = table.at[i].set(_next_row(jnp, table[i - 2], table[i - 1]))
        return (jnp.where(i < n, written, table) if guarded else written), None

    table = jnp.zeros((n, *x.shape[1:]), x.dtype).at[:2].set(x)
    return jax.lax.scan(step, table, jnp.arange(2, n))[0]
