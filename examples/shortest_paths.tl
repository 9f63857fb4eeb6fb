# The rules of a transitive closure, read in another semiring: a join adds lengths, and of two
# derivations the shorter wins.
@semiring min-plus.

Road("Bern", "Basel") = 95.      Road("Bern", "Lucerne") = 110.   Road("Bern", "Geneva") = 160.
Road("Basel", "Zurich") = 85.    Road("Lucerne", "Zurich") = 52.  Road("Lucerne", "Lugano") = 170.
Road("Zurich", "Chur") = 120.    Road("Chur", "Lugano") = 150.

Distance(x, y) <- Road(x, y).
Distance(x, y) <- Road(y, x).
Distance(x, z) <- Distance(x, y), Distance(y, z).

Distance("Geneva", x)?
