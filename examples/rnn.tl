# A recurrent network. The state before the first step is outside the axis, and so reads as zero.
@size t = 6, i = 4, k = 3.

X[t, k] = random_normal(1).
V[i, k] = random_normal(2) / 2.
W[i, j] = random_normal(3) / 2.

H[t, i] = tanh(V[i, k] X[t, k] + W[i, j] H[t-1, j]).

@output H.
