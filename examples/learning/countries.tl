# Learns rules for the region of a country. Every chain of up to three atoms from x to y is a candidate body for
# locatedIn(x, y), and has a weight. countries.py prepares the data, trains, and prints the rules that it found.
Atom("locatedIn", x, y) <- locatedIn(x, y).
Atom("neighborOf", x, y) <- neighborOf(x, y).
Atom("~locatedIn", x, y) <- locatedIn(y, x).
Atom("~neighborOf", x, y) <- neighborOf(y, x).

Named(r, y) <- Region(r), locatedIn(_, y), r = y.
Last[a, x, r] = Atom(a, x, y) Named(r, y).
Known(x, r) <- locatedIn(x, y), Named(r, y).

# The proofs by each body. A proof never comes back to x or passes through the region, so no fact proves itself.
Proofs1[a, x, r] = Last[a, x, r] where a != "locatedIn".
Proofs2[a, b, x, r] = Atom(a, x, z) Last[b, z, r].
Half[a, b, x, r, w] = Atom(a, x, z) Atom(b, z, w) where not Named(r, z), w != x.
Proofs3[a, b, c, x, r] = Half[a, b, x, r, w] Last[c, w, r].

@parameter Rule1[a] = -3.
@parameter Rule2[a, b] = -3.
@parameter Rule3[a, b, c] = -3.

# A body votes for the regions in proportion to its proofs. Dropout makes each rule useful without the others.
Vote1[a, x, r] = Proofs1[a, x, r] / max(sum(r': Proofs1[a, x, r']), 1).
Vote2[a, b, x, r] = Proofs2[a, b, x, r] / max(sum(r': Proofs2[a, b, x, r']), 1).
Vote3[a, b, c, x, r] = Proofs3[a, b, c, x, r] / max(sum(r': Proofs3[a, b, c, x, r']), 1).
Weight1[a] = exp(Rule1[a]).
Weight2[a, b] = exp(Rule2[a, b]).
Weight3[a, b, c] = exp(Rule3[a, b, c]).
Kept1[a, x] = Weight1[a] dropout(0.5).
Kept2[a, b, x] = Weight2[a, b] dropout(0.5).
Kept3[a, b, c, x] = Weight3[a, b, c] dropout(0.5).
Score[x, r] = log_softmax(Kept1[a, x] Vote1[a, x, r] + Kept2[a, b, x] Vote2[a, b, x, r]
                          + Kept3[a, b, c, x] Vote3[a, b, c, x, r]).

TotalWeight = Weight1[a] + Weight2[a, b] + Weight3[a, b, c].
Loss = -avg(x, r: Score[x, r] where Known(x, r)) + 0.002 TotalWeight.
@loss Loss.

# The area under the curve of precision and recall, over the countries that are asked about.
Asked[q, r] = Score[x, r] where Question(q), q = x.
Precision[q, r] avg= Answer(q', r') where Asked[q', r'] >= Asked[q, r].
AreaUnderCurve avg= 100 Precision[q, r] where Answer(q, r).

@output AreaUnderCurve, Weight1, Weight2, Weight3.
