# A convolution, max-pooling and a dense layer. The sizes of x and y follow from the windows: the
# 8 x 8 image gives 6 x 6 features, and 3 x 3 after pooling.
@size row = 8, column = 8, c = 2, dx = 3, dy = 3, f = 4, k = 3.

Image[row, column, c] = random_uniform(1).
Filter[f, dx, dy, c] = random_normal(2) / 4.
W[k, u, v, f] = random_normal(3) / 6.

Feature[x, y, f] = relu(Filter[f, dx, dy, c] Image[x+dx, y+dy, c]).
Pooled[x/2, y/2, f] max= Feature[x, y, f].
Y[k] = softmax(W[k, u, v, f] Pooled[u, v, f]).

@output Y.
