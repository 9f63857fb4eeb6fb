# Rules feed a network, and the network feeds rules. Each part of a machine attends to the parts
# that it depends on, however indirectly. A classifier judges what it sees, and rules find the cause.
Needs("wheel", "axle").  Needs("axle", "motor").  Needs("motor", "battery").
Needs("lamp", "battery").  Needs("horn", "fuse").

# Heat and vibration.
Sensor["wheel", 0] = 0.2.    Sensor["wheel", 1] = 0.9.
Sensor["axle", 0] = 0.3.     Sensor["axle", 1] = 0.4.
Sensor["motor", 0] = 2.1.    Sensor["motor", 1] = 1.7.
Sensor["battery", 0] = 0.5.  Sensor["lamp", 0] = 0.6.  Sensor["horn", 1] = 0.3.

Depends(x, y) <- Needs(x, y).
Depends(x, z) <- Depends(x, y), Needs(y, z).
Sees(x, x) <- Sensor[x, 0] >= 0.
Sees(x, y) <- Depends(x, y).

Concern[f] = [1.5, 1].
W[f] = [1.2, 0.8].
Attention[x, y] = softmax(Concern[f] Sensor[y, f]) where Sees(x, y).
Risk[x] = sig(W[f] Attention[x, y] Sensor[y, f] - 2).

AtRisk(x) <- Risk[x] > 0.5.
Explained(x) <- Depends(x, y), AtRisk(y).
Cause(x) <- AtRisk(x), not Explained(x).

@output Risk, AtRisk, Cause.
