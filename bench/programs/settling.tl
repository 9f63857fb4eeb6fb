@tolerance 1e-6.
X[n] = (1 - Decay) Supply[n].
X[Dst[e]] = Decay Weight[e] X[Src[e]].
Loss = Price[n] X[n].
