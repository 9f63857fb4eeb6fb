# PageRank. A vertex without out-edges spreads its rank over all vertices.
@type f64.
@iterations 10.

Damping = 0.85.
Degree[u] = Edge(u, v).

@initial Rank[v] = 1 / size(v) where Vertex(v).
Share[u] = Rank[u] / Degree[u] where Degree[u] > 0.
Stranded = Rank[u] where Degree[u] = 0.
Rank[v] = (1 - Damping + Damping Stranded) / size(v) + Damping Edge(u, v) Share[u].

Rank?
