# Causal attention with two heads. The guard keeps each position from the later ones.
@size p = 5, d = 8, h = 2, k = 4.

X[p, d] = random_normal(1).
WQ[h, k, d] = random_normal(2) / 3.
WK[h, k, d] = random_normal(3) / 3.
WV[h, k, d] = random_normal(4) / 3.

Query[h, p, k] = WQ[h, k, d] X[p, d].
Key[h, p, k] = WK[h, k, d] X[p, d].
Value[h, p, k] = WV[h, k, d] X[p, d].
Weight[h, p, q] = softmax(Query[h, p, k] Key[h, q, k] / sqrt(size(k))) where q <= p.
Head[h, p, k] = Weight[h, p, q] Value[h, q, k].
Y[p, m] = concat(Head[h, p, k]).

@output Y.
