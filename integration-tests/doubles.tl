@type f64.
X[i] = [0.25, -1, 3].
Y[i] = tanh(X[i]) + sin(X[i]) + exp(X[i]).
