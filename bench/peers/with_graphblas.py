"""SuiteSparse:GraphBLAS on all cores: semi-naive evaluation by masked products that stop at one witness."""

from collections.abc import Callable

import numpy as np
from graphblas import Matrix, select, semiring

from bench.answers import Array
from bench.peers import Job, Task, renumber

EXISTS = semiring.any_pair[bool]


def read_edges(task: Task) -> tuple[Matrix, Callable[[Matrix], Array]]:
    """The adjacency matrix, and a function from such a matrix back to rows."""
    with task.preparing():
        ids, (edges,) = renumber(task.rows("Edge"))
        matrix = Matrix.from_coo(*edges.T, True, nrows=len(ids), ncols=len(ids)).wait()
    return matrix, lambda relation: np.column_stack([ids[column] for column in relation.to_coo(values=False)[:2]])


def saturate(known: Matrix, consequences: Callable[[Matrix], object]) -> Matrix:
    """Grows `known` in place, each round by the consequences of the round before."""
    news = known.dup()
    while news.nvals:
        news(~known.S, replace=True) << consequences(news)
        known(news.S) << True
    return known.wait()


def closure(task: Task) -> Job:
    edge, to_rows = read_edges(task)
    return Job(lambda: saturate(edge.dup(), lambda paths: EXISTS(edge @ paths)), to_rows)


def same_generation(task: Task) -> Job:
    edge, to_rows = read_edges(task)
    with task.preparing():
        reverse = edge.T.new().wait()

    def run() -> Matrix:
        siblings = select.offdiag(EXISTS(reverse @ edge).new()).new()
        return saturate(siblings, lambda pairs: EXISTS(EXISTS(reverse @ pairs).new() @ edge))

    return Job(run, to_rows)
