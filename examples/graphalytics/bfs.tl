# Breadth-first search: the fewest edges from a source to each vertex. An unreachable vertex keeps the
# infinity of i64, which is its greatest value.
@semiring min-plus.
@type i64.

Hops(v) <- Source(v).
Hops(v) <- Hops(u), Edge(u, v), 1.

Depth[v] = Hops[v] where Vertex(v).
Depth?
