"""A scalar ODE solved on a fixed grid of 10,000 steps."""

import timeit

import diffrax
import jax
import jax.numpy as jnp

grid = jnp.linspace(0, 20, 10_000)


@jax.jit
def solve(y0):
    return diffrax.diffeqsolve(
        diffrax.ODETerm(lambda t, y, args: jnp.cos(y)),
        diffrax.Tsit5(),
        t0=0.0,
        t1=20.0,
        dt0=None,
        y0=y0,
        stepsize_controller=diffrax.StepTo(grid),
        saveat=diffrax.SaveAt(ts=jnp.linspace(0, 20, 10)),
        max_steps=10_000,
    ).ys


solve(1.0).block_until_ready()
print("ms per solve:", timeit.timeit(lambda: solve(1.0).block_until_ready(), number=50) * 20)
