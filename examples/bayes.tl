# A Bayesian network: clouds bring rain and keep the sprinkler off, and either wets the grass.
# Position 0 is no and 1 is yes. The joint distribution is a join, and is never built.
Cloudy[c] = [0.5, 0.5].
Sprinkler[c, s] = [[0.5, 0.5], [0.9, 0.1]].
Rain[c, r] = [[0.8, 0.2], [0.2, 0.8]].
Wet[s, r, w] = [[[1, 0], [0.1, 0.9]], [[0.1, 0.9], [0.01, 0.99]]].

# The evidence is that the grass is wet.
Joint[s, r] = Cloudy[c] Sprinkler[c, s] Rain[c, r] Wet[s, r, 1].
Rained = Joint[s, 1] / sum(s, r: Joint[s, r]).

# Seeing the sprinkler on as well explains the rain away.
RainedWithSprinkler = Joint[1, 1] / sum(r: Joint[1, r]).

@output Rained, RainedWithSprinkler.
