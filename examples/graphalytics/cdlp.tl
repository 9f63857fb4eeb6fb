# Community detection by label propagation. In each sweep, every vertex takes the label that most of its
# neighbours have, and of several such the least. A neighbour that is linked both ways votes twice.
@type i64.
@iterations 10.

Near(v, u) <- Edge(v, u).
Near(v, u) <- Edge(u, v).

# The votes at v for the label of its neighbour u.
Votes[v, u] = Edge(v, w) (Label[w] = Label[u]) + Edge(w, v) (Label[w] = Label[u]) where Near(v, u).
Most[v] max= Votes[v, u] where Near(v, u).

@initial Label[v] = v where Vertex(v).
Label[v] min= Label[u] where Near(v, u), Votes[v, u] = Most[v].
Label[v] min= v where Vertex(v), not Near(v, _).

Label?
