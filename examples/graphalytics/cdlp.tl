# Community detection by label propagation. In each sweep, every vertex takes the label that most of its
# neighbours have, and of several such the least. A neighbour that is linked both ways votes twice.
@type i64.
@iterations 10.

@initial Label[v] = v where Vertex(v).
Votes[v, l] = Edge(v, u) (Label[u] = l) + Edge(u, v) (Label[u] = l) where Vertex(l).
Votes[v, v] = 1 where not Edge(v, _), not Edge(_, v).
Label[v] = argmax(l: Votes[v, l]).

Label?
