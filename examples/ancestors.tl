# Who descends from whom: the transitive closure of Parent.
Parent("Ada", "Bea"). Parent("Bea", "Cy"). Parent("Cy", "Dot").

Ancestor(x, y) <- Parent(x, y).
Ancestor(x, z) <- Parent(x, y), Ancestor(y, z).

Ancestor?
