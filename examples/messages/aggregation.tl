# One layer of a graph convolution, with a weight on each edge. The edge from 0 to 1 is there twice.
Src[e] = [0, 0, 1, 2, 3, 2].
Dst[e] = [1, 1, 2, 0, 0, 3].
@parameter Weight[e] = [0.5, 0.25, 1, 2, -1, 0.75].
@parameter X[n, f] = [[1, 2], [0, -1], [3, 0.5], [-2, 1]].
@parameter W[f, h] = [[1, -1, 0.5], [0.5, 2, -1]].

Sum[Dst[e], f] = Weight[e] X[Src[e], f].
Y[n, h] = tanh(X[n, f] W[f, h] + Sum[n, f] W[f, h]).
Total = Y[n, h]^2.

@output Y, Total.
