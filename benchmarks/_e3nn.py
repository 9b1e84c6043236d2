"""What the e3nn-jax workloads share."""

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
