# Local clustering coefficient: of the edges that could run between a vertex's neighbours, the share that do.
@type f64.

Near(v, u) <- Edge(v, u), u != v.
Near(v, u) <- Edge(u, v), u != v.

Degree[v] = Near(v, u).
Links[v] = Near(v, a) Edge(a, b) Near(v, b) where a != b.
Clustering[v] = Links[v] / (Degree[v] (Degree[v] - 1)) where Vertex(v), Degree[v] > 1.

Clustering?
