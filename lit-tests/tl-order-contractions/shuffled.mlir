// RUN: tl-opt %s --tl-order-contractions | FileCheck %s --implicit-check-not=200x200x200

!m = tensor<200x200xf32>

// A ring of products, written so that no two of the first thirteen share an index.
// CHECK-COUNT-25: tl.contract real
func.func @trace_of_a_power(%m: !m) -> tensor<f32> {
  %trace = tl.contract real
      %m[a, b], %m[c, d], %m[e, f], %m[g, h], %m[i, j], %m[k, l], %m[m, n], %m[o, p], %m[q, r],
      %m[s, t], %m[u, v], %m[w, x], %m[y, z], %m[b, c], %m[d, e], %m[f, g], %m[h, i], %m[j, k],
      %m[l, m], %m[n, o], %m[p, q], %m[r, s], %m[t, u], %m[v, w], %m[x, y], %m[z, a] -> []
      : !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m
      -> tensor<f32>
  return %trace : tensor<f32>
}
