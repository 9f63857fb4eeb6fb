# The two-layer graph convolutional network of Kipf and Welling (2017), with their settings for Cora:
#
#   tl train gcn.tl -F cora.npz -D trained --steps 200
#   tl run gcn.tl -F cora.npz -F trained
#
# `edges` has a row of two nodes for each direction of a link. `train`, `val` and `test` list nodes.
@size h = 16, c = 7.

Src[e] = edges[e, 0].
Dst[e] = edges[e, 1].
Degree[n] = 1.
Degree[Dst[e]] = 1.
Link[n, n] = (reciprocal(Degree[n])).
Link[Dst[e], Src[e]] = (rsqrt(Degree[Dst[e]] Degree[Src[e]])).
PerWord[n] = 1 / max(sum(f: features[n, f]), 1).

@parameter W1[f, h] = (2 random_uniform(1) - 1) sqrt(6 / (size(f) + size(h))).
@parameter W2[h, c] = (2 random_uniform(2) - 1) sqrt(6 / (size(h) + size(c))).

Words[n, f] = features[n, f] PerWord[n] dropout(0.5).
Hidden[n, h] = relu(Link[n, m] Words[m, f] W1[f, h]).
Kept[n, h] = Hidden[n, h] dropout(0.5).
Logit[n, c] = Link[n, m] Kept[m, h] W2[h, c].

LogChance[t, c] = log_softmax(Logit[train[t], c]).
Loss = -avg(t: LogChance[t, labels[train[t]]]) + 0.00025 W1[f, h]^2.

Guess[n] = argmax(c: Logit[n, c]).
Validation avg= (Guess[val[v]] = labels[val[v]]).
Test avg= (Guess[test[v]] = labels[test[v]]).

@loss Loss.
@metric Validation.
@output Test.
