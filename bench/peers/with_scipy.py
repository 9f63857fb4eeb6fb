"""SciPy's sparse matrices and graph searches, which use one core. Each gets the types it works in."""

import numpy as np
from scipy.sparse import csgraph, csr_array

from bench.answers import Array
from bench.peers import Job, Task


def adjacency(edges: Array, weights: Array, nodes: int) -> csr_array:
    return csr_array((weights, (edges[:, 0], edges[:, 1])), (nodes, nodes))


def all_shortest_paths(task: Task) -> Job:
    """On a sparse graph, Dijkstra from every node beats SciPy's Floyd-Warshall and Johnson."""
    with task.preparing():
        graph = csgraph.csgraph_from_dense(task.arrays()["Edge"], null_value=np.inf)
    return Job(lambda: csgraph.dijkstra(graph))


def reachable(task: Task) -> Job:
    with task.preparing():
        edges, source = task.rows("Edge"), task.rows("Source").item()
        graph = adjacency(edges, np.ones(len(edges)), edges.max() + 1)
    return Job(lambda: csgraph.breadth_first_order(graph, source, return_predecessors=False))


def distances(task: Task) -> Job:
    with task.preparing():
        edges, start = task.rows("Edge"), task.arrays()["Source"]
        graph, source = adjacency(edges, edges[:, 2].astype(np.float64), len(start)), start.argmin()
    return Job(lambda: csgraph.dijkstra(graph, indices=source))


def neighbour_sum(task: Task) -> Job:
    with task.preparing():
        edges, features = task.rows("Edge"), task.arrays()["X"]
        graph = adjacency(edges, edges[:, 2].astype(np.float32), len(features))
    return Job(lambda: graph @ features)
