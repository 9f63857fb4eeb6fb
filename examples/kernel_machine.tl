# A machine with a Gaussian kernel learns exclusive or. Its weights are a fixpoint: they stop
# changing when they solve the ridge regression (K + Ridge I) A = Label.
X[i, d] = [[0, 0], [0, 1], [1, 0], [1, 1]].
Label[i] = [-1, 1, 1, -1].
Probe[q, d] = [[0.1, 0.2], [0.9, 0.1], [0.4, 1.2]].
Ridge = 0.1.

K[i, j] = exp(-(X[i, d] - X[j, d])^2).
A[i] = A[i] + (Label[i] - K[i, j] A[j] - Ridge A[i]) / 2.
@tolerance 1e-6 for A.

Y[q] = A[i] exp(-(Probe[q, d] - X[i, d])^2).

@output Y.
