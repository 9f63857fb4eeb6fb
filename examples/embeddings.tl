# Facts stored in embedding space and read back. Random vectors of many dimensions are nearly
# orthonormal, so a dot product picks one of them out of a sum.
@size d = 200, e = 200.

Eats("cat", "fish").  Eats("cow", "grass").  Eats("owl", "mouse").  Eats("mouse", "grain").
Pet("cat").  Pet("mouse").
Thing(x) <- Eats(x, _).
Thing(x) <- Eats(_, x).
Thing("lynx").

Noise[x, d] = Thing(x) random_normal(1).
Emb[x, d] = Noise[x, d] / sqrt(Noise[x, e]^2).

# A set is the superposition of its members.
Pets[d] = Pet(x) Emb[x, d].
IsPet(x) <- Pets[d] Emb[x, d] > 0.5.

# A relation is the core of a Tucker decomposition whose factors are the embeddings.
Core[d, e] = Eats(x, y) Emb[x, d] Emb[y, e].
Recalled(x, y) <- Core[d, e] Emb[x, d] Emb[y, e] > 0.5.

# Analogical lookup: nothing is known of the lynx, so it borrows from what lies near it.
Lynx[d] = 0.8 Emb["cat", d] + 0.6 Emb["lynx", d].
Like[x] = softmax(Lynx[d] Emb[x, d] / 0.1).
LynxEats = argmax(y: Like[x] Eats(x, y)).

@output IsPet, Recalled, LynxEats.
