"""A long scan over tiny float64 matrices."""

import statistics
import time

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
rng = np.random.default_rng(0)
STEPS = 2000
inputs = tuple(
    jnp.asarray(a)
    for a in (
        rng.uniform(1, 2, STEPS),
        0.1 * rng.normal(size=(STEPS, 3)),
        0.1 * rng.normal(size=(STEPS, 3)),
        0.1 * rng.normal(size=(STEPS, 3, 3)),
    )
)


@jax.jit
def factor(inputs):
    def advance(state, row):
        diagonal, left, right, transition = row
        pivot = jnp.sqrt(diagonal - left @ state @ left)
        moved = state @ transition.T
        column = (right - left @ moved) / pivot
        return transition @ moved + jnp.outer(column, column), (pivot, column)

    return jax.lax.scan(advance, jnp.zeros((3, 3)), inputs)[1]


jax.block_until_ready(factor(inputs))
times = []
for _ in range(200):
    start = time.perf_counter()
    jax.block_until_ready(factor(inputs))
    times.append(time.perf_counter() - start)
print(f"jax {jax.__version__}, {STEPS} steps: median {statistics.median(times) * 1e6:.1f} us")
