# Weakly connected components, each named by its least vertex. A vertex starts with its own id as a weight, and
# weights cross edges both ways at no cost.
@semiring min-plus.
@type i64.

Component(v) <- Vertex(v), v.
Component(v) <- Component(u), Edge(u, v).
Component(v) <- Component(u), Edge(v, u).

Component?
