# What a source reaches; under min-plus, how far away it is.
Reach(x) <- Source(x).
Reach(y) <- Reach(x), Edge(x, y).
