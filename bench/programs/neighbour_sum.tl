# The message passing of a graph network: each node sums its neighbours' features, weighted.
Y[i, f] = Edge[i, j] X[j, f].
