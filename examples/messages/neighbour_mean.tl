# The mean of each node's neighbours, by a reducer of our own.
@reducer mean(x)
    identity(total = 0, count = 0)
    lift(x, 1)
    combine(total + total', count + count')
    finalize(total / max(count, 1)).

Src[e] = [0, 2, 1, 0, 1].
Dst[e] = [0, 0, 1, 2, 2].
@parameter Value[n] = [1, 2, 4].

Mean[Dst[e]] mean= Value[Src[e]].
Total = Value[n] Mean[n].

@output Mean, Total.
