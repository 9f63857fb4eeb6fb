# Twenty sweeps of PageRank over weighted links. Node 3 has no link out, so its rank is spread over all nodes.
Src[e] = [0, 0, 1, 1, 2, 4].
Dst[e] = [1, 2, 0, 2, 3, 0].
@size n = 5.
@parameter Weight[e] = [1, 2, 1, 1, 3, 1].
@parameter Damping = 0.85.

Out[Src[e]] = Weight[e].
Share[e] = Weight[e] / Out[Src[e]].

@initial Rank[n] = 1 / size(n).
@iterations 20 for Rank.
Stranded = Rank[n] where Out[n] = 0.
Rank[n] = (1 - Damping + Damping Stranded) / size(n).
Rank[Dst[e]] = Damping Share[e] Rank[Src[e]].
Total = Rank[n]^2.

@output Rank, Total.
