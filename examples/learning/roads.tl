# Learns how long each road takes from the times of whole trips, whose routes nobody noted. The gradient of a trip's
# time passes through the fixpoint to the roads of its shortest path.
#
#   tl train roads.tl -D trained --learning-rate 0.05
#   tl run roads.tl -F trained
#
#   0 - 1 - 2
#   |   |   |
#   3 - 4 - 5
@size x = 6.
End[road, side] = [[0, 1], [1, 2], [3, 4], [4, 5], [0, 3], [1, 4], [2, 5]].
Trip[trip, side] = [[0, 2], [0, 4], [0, 5], [1, 3], [1, 5], [2, 3], [2, 4], [3, 5], [0, 3], [2, 5], [1, 4], [0, 1]].
Took[trip] = [7, 4, 6, 6, 4, 11, 6, 7, 4, 4, 2, 2].

@parameter LogTime[road] = 1.
Time[road] = exp(LogTime[road]).

@semiring min-plus.
Road(End[road, 0], End[road, 1]) <- Time[road].
Road(End[road, 1], End[road, 0]) <- Time[road].
Way(x, y) <- Road(x, y).
Way(x, z) <- Way(x, y), Road(y, z).

Error[trip] = Way[Trip[trip, 0], Trip[trip, 1]] - Took[trip].
Loss avg= Error[trip]^2.
Worst max= (abs(Error[trip])).

@loss Loss.
@metric Worst.
@output Time.
