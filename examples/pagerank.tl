# PageRank, iterated as it is usually written. `Rank` is the state of the recursion, and the other
# tensors are computed from it within each sweep.
Link("home", "blog").  Link("home", "shop").  Link("blog", "home").  Link("blog", "shop").
Link("shop", "cart").  Link("news", "home").

Damping = 0.85.
Degree[x] = Link(x, y).

@initial Rank[x] = 1 / size(x).
@iterations 30 for Rank.

Share[x] = Rank[x] / Degree[x] where Degree[x] > 0.
Stranded = Rank[x] where Degree[x] = 0.
Rank[y] = (1 - Damping + Damping Stranded) / size(y) + Damping Link(x, y) Share[x].

@output Rank.
