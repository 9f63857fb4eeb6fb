# An image classifier: two rounds of convolution and pooling, then two dense layers.
Conv1[b, x, y, f] = relu(X[b, x+dx, y+dy, c] W1[dx, dy, c, f] + B1[f]).
Pool1[b, x/2, y/2, f] max= Conv1[b, x, y, f].
Conv2[b, u, v, g] = relu(Pool1[b, u+du, v+dv, f] W2[du, dv, f, g] + B2[g]).
Pool2[b, u/2, v/2, g] max= Conv2[b, u, v, g].
Hidden[b, h] = relu(Pool2[b, r, s, g] W3[r, s, g, h] + B3[h]).
Y[b, k.] = softmax(Hidden[b, h] W4[h, k] + B4[k]).
