# A recurrent network, whose state before the first step is zero.
H[i, t] = tanh(Wx[i, k] X[k, t] + Wh[i, j] H[j, t-1]).
