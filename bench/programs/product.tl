# A matrix product in any semiring.
C(i, k) <- A(i, j), B(j, k).
