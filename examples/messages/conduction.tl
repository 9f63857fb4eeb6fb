# Conduction over a graph in compressed sparse rows: the edges into node n are those from Start[n] up to Start[n+1].
# They are 0>0, 2>0, 1>1, 0>2 and 1>2.
Start[row] = [0, 2, 3, 5].
Src[e] = [0, 2, 1, 0, 1].
@parameter Conductivity[e] = [2, 3, 4, 5, 6].
@parameter T[n] = [1, 2, 3].
@parameter Bias[n] = [0.1, 0.2, 0.3].

Dst[e] = search(row: Start[row], e).
Heat[Dst[e]] = Conductivity[e] T[Src[e]].
Heat[n] = Bias[n].
Total = Heat[n].

@output Heat, Total.
