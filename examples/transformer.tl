# A decoder of two blocks, from token ids to the probabilities of the next token. The blocks are a
# recursion over the index b: `Stream[b]` goes into block b, and `Out[b]` comes out of it.
@size t = 6, d = 8, b = 2, h = 2, k = 4, f = 12.

Token[p] = [3, 1, 4, 1, 5].
Emb[t, d] = random_normal(1).
WQ[b, h, k, d] = random_normal(2) / 3.    WK[b, h, k, d] = random_normal(3) / 3.
WV[b, h, k, d] = random_normal(4) / 3.    WO[b, d, m] = random_normal(5) / 3.
W1[b, f, d] = random_normal(6) / 3.       W2[b, d, f] = random_normal(7) / 3.

Position[p, 2*n] = (sin(p / 10000^(n / size(n)))).
Position[p, 2*n+1] = (cos(p / 10000^(n / size(n)))).

Stream[0, p, d] = (t = Token[p]) Emb[t, d] + Position[p, d].
Stream[b+1, p, d] = Out[b, p, d].

Query[b, h, p, k] = WQ[b, h, k, d] Stream[b, p, d].
Key[b, h, p, k] = WK[b, h, k, d] Stream[b, p, d].
Value[b, h, p, k] = WV[b, h, k, d] Stream[b, p, d].
Weight[b, h, p, q] = softmax(Query[b, h, p, k] Key[b, h, q, k] / sqrt(size(k))) where q <= p.
Head[b, h, p, k] = Weight[b, h, p, q] Value[b, h, q, k].
Heads[b, p, m] = concat(Head[b, h, p, k]).
Mixed[b, p, d] = lnorm(Stream[b, p, d] + WO[b, d, m] Heads[b, p, m]).
Out[b, p, d] = lnorm(Mixed[b, p, d] + W2[b, d, f] relu(W1[b, f, e] Mixed[b, p, e])).

# One sweep for each block's input, with the other tensors computed within the sweep.
@iterations 2 for Stream.

Y[p, t] = softmax(Emb[t, d] Out[-1, p, d]).

@output Y.
