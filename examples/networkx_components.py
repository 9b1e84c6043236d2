"""Weak components of a filtered view of a graph that has no edges."""

import time

import networkx as nx

graph = nx.DiGraph()
graph.add_nodes_from(range(2000))
view = nx.subgraph_view(graph, filter_node=lambda n: True, filter_edge=lambda a, b: True)
start = time.perf_counter()
count = sum(1 for _ in nx.weakly_connected_components(view))
print(f"{count} components in {time.perf_counter() - start:.4f} s")
