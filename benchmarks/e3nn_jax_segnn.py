"""A small SEGNN: steerable message passing on a fixed random graph.

From e3nn/e3nn-jax#38, "Backward pass runtime degradation (Linear + `tensor_product`) in the latest versions".
"""

from __future__ import annotations

from typing import Any

from ._e3nn import OUTPUT
from ._harness import Jitted
from ._workload import Workload, model, normal

NODES = 32
EDGES = 128
COPIES = 4


class SEGNN(Jitted):
    """SEGNN.

    One round of gated messages and updates, then a readout. The input is the nodes' positions.
    """

    params = (1, 2, 3)
    param_names = ("L",)
    quick = (1,)
    quick_costly = ()
    optional = ("haiku",)
    has_init = True

    def workload(self, size: int) -> Workload:
        import e3nn_jax as e3nn
        import haiku as hk
        import jax
        import numpy as np

        random = np.random.RandomState(0)
        senders = random.randint(NODES, size=EDGES)
        receivers = (senders + random.randint(1, NODES, size=EDGES)) % NODES
        harmonics = e3nn.Irreps.spherical_harmonics(size)
        hidden = COPIES * harmonics
        # `gate` spends one extra scalar on each irrep that is not a scalar.
        gated = (e3nn.Irreps([(COPIES * size, "0e")]) + hidden).simplify()

        def steer(x: Any, attributes: Any) -> Any:
            return e3nn.gate(e3nn.haiku.Linear(gated)(e3nn.tensor_product(x, attributes)))

        def gather(edges: Any) -> Any:
            total = jax.ops.segment_sum(edges.array, receivers, NODES)
            return e3nn.IrrepsArray(edges.irreps, total * (NODES / EDGES))

        def network(positions: Any) -> Any:
            vectors = e3nn.IrrepsArray("1o", positions[receivers] - positions[senders])
            edge_attributes = e3nn.spherical_harmonics(harmonics, vectors, True, "component")
            node_attributes = gather(edge_attributes)
            nodes = e3nn.haiku.Linear(hidden)(node_attributes)
            messages = steer(e3nn.concatenate([nodes[senders], nodes[receivers]]), edge_attributes)
            nodes = nodes + steer(e3nn.concatenate([nodes, gather(messages)]), node_attributes)
            return e3nn.haiku.Linear(OUTPUT)(nodes).array

        net = hk.without_apply_rng(hk.transform(network))
        return model(net.init, net.apply, normal((NODES, 3)))
