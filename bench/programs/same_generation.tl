# Pairs of nodes at the same depth below two siblings.
Same(x, y) <- Edge(p, x), Edge(p, y), x != y.
Same(x, y) <- Edge(a, x), Same(a, b), Edge(b, y).
