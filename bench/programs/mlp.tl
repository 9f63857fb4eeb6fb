# A classifier with two hidden layers.
H1[b, j] = relu(X[b, i] W1[i, j] + B1[j]).
H2[b, k] = relu(H1[b, j] W2[j, k] + B2[k]).
Y[b, c.] = softmax(H2[b, k] W3[k, c] + B3[c]).
