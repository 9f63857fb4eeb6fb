# Single-source shortest paths. Each row of `Edge` ends in a length.
@semiring min-plus.
@type f64.

Path(v) <- Source(v).
Path(v) <- Path(u), Edge(u, v).

Distance[v] = Path[v] where Vertex(v).
Distance?
