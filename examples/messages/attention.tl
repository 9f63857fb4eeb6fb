# Graph attention: each node takes a softmax over the edges into it. Node 3 has none.
Src[e] = [0, 1, 2, 3, 0, 1, 3].
Dst[e] = [0, 0, 0, 1, 2, 2, 2].
@parameter X[n, f] = [[1, 2], [0, -1], [3, 0.5], [-2, 1]].
@parameter W[f, h] = [[1, -1, 0.5], [0.5, 2, -1]].
@parameter Sender[h] = [0.3, -0.2, 0.1].
@parameter Receiver[h] = [-0.4, 0.1, 0.2].

H[n, h] = X[n, f] W[f, h].
Score[e] = leaky_relu(Sender[h] H[Src[e], h] + Receiver[h] H[Dst[e], h]).
Attention[n, e] = softmax(Score[e]) where Dst[e] = n.
Y[n, h] = Attention[n, e] H[Src[e], h].
Total = Y[n, h]^2.

@output Y, Total.
