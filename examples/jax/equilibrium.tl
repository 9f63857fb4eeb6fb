# A layer that feeds on its own output until that settles, and the energy of where it settles.
H[i] = tanh(W[i, j] H[j] + X[i]).
Energy[] = H[i] H[i].

Energy?
