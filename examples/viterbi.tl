# The likeliest hidden states of a Markov chain: is the patient healthy (0) or feverish (1), on days
# when they feel normal (0), cold (1) or dizzy (2)?
Start[s] = [0.6, 0.4].
Move[s, u] = [[0.7, 0.3], [0.4, 0.6]].
Emit[s, o] = [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]].
Seen[t] = [0, 1, 2, 2, 1, 0].

Fit[t, s] = Emit[s, o] where o = Seen[t].

# The probability of the best path up to each state, and of the best one on from it.
Before[0, s] max= Start[s] Fit[0, s].
Before[t, u] max= Before[t-1, s] Move[s, u] Fit[t, u].
After[-1, s] max= 1.
After[t-1, s] max= Move[s, u] Fit[t, u] After[t, u].

State[t] = argmax(s: Before[t, s] After[t, s]).
Probability max= Before[-1, s].

@output State, Probability.
