# Two blocks of causal multi-head attention and a feed-forward layer, each followed by a layer norm.

Query1[b, p, h, k] = X[b, p, d] WQ1[d, h, k].
Key1[b, q, h, k] = X[b, q, d] WK1[d, h, k].
Value1[b, q, h, k] = X[b, q, d] WV1[d, h, k].
Weight1[b, h, p, q.] = softmax(Scale[] Query1[b, p, h, k] Key1[b, q, h, k] + Mask[p, q]).
Mixed1[b, p, h, k] = Weight1[b, h, p, q] Value1[b, q, h, k].
NormA1[b, p, d.] = lnorm(X[b, p, d] + Mixed1[b, p, h, k] WO1[h, k, d]).
Stream1[b, p, d] = NormA1[b, p, d] GainA1[d] + ShiftA1[d].
Hidden1[b, p, f] = gelu(Stream1[b, p, d] WUp1[d, f] + BUp1[f]).
NormB1[b, p, d.] = lnorm(Stream1[b, p, d] + Hidden1[b, p, f] WDown1[f, d] + BDown1[d]).
Out1[b, p, d] = NormB1[b, p, d] GainB1[d] + ShiftB1[d].

Query2[b, p, h, k] = Out1[b, p, d] WQ2[d, h, k].
Key2[b, q, h, k] = Out1[b, q, d] WK2[d, h, k].
Value2[b, q, h, k] = Out1[b, q, d] WV2[d, h, k].
Weight2[b, h, p, q.] = softmax(Scale[] Query2[b, p, h, k] Key2[b, q, h, k] + Mask[p, q]).
Mixed2[b, p, h, k] = Weight2[b, h, p, q] Value2[b, q, h, k].
NormA2[b, p, d.] = lnorm(Out1[b, p, d] + Mixed2[b, p, h, k] WO2[h, k, d]).
Stream2[b, p, d] = NormA2[b, p, d] GainA2[d] + ShiftA2[d].
Hidden2[b, p, f] = gelu(Stream2[b, p, d] WUp2[d, f] + BUp2[f]).
NormB2[b, p, d.] = lnorm(Stream2[b, p, d] + Hidden2[b, p, f] WDown2[f, d] + BDown2[d]).
Y[b, p, d] = NormB2[b, p, d] GainB2[d] + ShiftB2[d].
