# Reasoning by analogy. Bea has no known parent, but her embedding is close to that of her twin Ann.
# At --temperature 0 this is plain deduction, and Bea has no ancestors. As it rises, she inherits
# a share in the whole chain of Ann's.
@analogy Emb.
@temperature 0.1.

Parent("Ann", "Cy").  Parent("Cy", "Dee").  Parent("Dee", "Eli").

Emb["Ann", 0] = 1.
Emb["Bea", 0] = 0.98.  Emb["Bea", 1] = 0.2.
Emb["Cy", 2] = 1.  Emb["Dee", 3] = 1.  Emb["Eli", 4] = 1.

Ancestor(x, y) <- Parent(x, y).
Ancestor(x, z) <- Parent(x, y), Ancestor(y, z).

Ancestor("Bea", y)?
