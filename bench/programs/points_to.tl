# Andersen's analysis of the statements p = &a, p = q, p = *q and *p = q.
PointsTo(p, a) <- AddressOf(p, a).
PointsTo(p, a) <- Copy(p, q), PointsTo(q, a).
PointsTo(p, b) <- Load(p, q), PointsTo(q, a), PointsTo(a, b).
PointsTo(a, b) <- Store(p, q), PointsTo(p, a), PointsTo(q, b).
