# A perceptron with one hidden layer, on a batch of random inputs. An index that the head lacks is
# summed, term by term, so each bias is added once.
@size b = 4, i = 5, j = 8, c = 3.

X[b, i] = random_normal(1).
W1[j, i] = random_normal(2) / sqrt(size(i)).    B1[j] = random_normal(3).
W2[c, j] = random_normal(4) / sqrt(size(j)).    B2[c] = random_normal(5).

Hidden[b, j] = relu(W1[j, i] X[b, i] + B1[j]).
Y[b, c] = softmax(W2[c, j] Hidden[b, j] + B2[c]).

@output Y.
