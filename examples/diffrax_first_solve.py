"""The first solve of a Lorenz system that saves at 3,000 times; compilation dominates."""

import time

import jax

jax.config.update("jax_enable_x64", True)
import diffrax
import jax.numpy as jnp


def lorenz(t, y, args):
    return jnp.array([10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]])


times = jnp.arange(3000.0)
start = time.perf_counter()
diffrax.diffeqsolve(
    diffrax.ODETerm(lorenz),
    diffrax.Tsit5(),
    t0=times[0],
    t1=times[-1],
    dt0=None,
    y0=jnp.array([0.0, 1.0, 1.05]),
    stepsize_controller=diffrax.PIDController(rtol=1e-4, atol=1e-6, pcoeff=0.4, icoeff=0.3),
    saveat=diffrax.SaveAt(ts=times),
    max_steps=None,
).ys.block_until_ready()
print(f"first solve: {time.perf_counter() - start:.2f}s")
