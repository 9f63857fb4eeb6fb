// RUN: %gives-results
// A sum of no terms is the zero of its algebra.

func.func @main() -> (
    tensor<2x3xf32> {tl.name = "sum"},
    tensor<2x3xf32> {tl.name = "least"},
    tensor<2x3xf32> {tl.name = "most"},
    tensor<2x3xf32> {tl.name = "evidence"},
    tensor<2x3xi1> {tl.name = "facts"}) {
  %a = tl.constant dense<> : tensor<2x0xf32>
  %b = tl.constant dense<> : tensor<0x3xf32>

  // CHECK: sum: 0 0 0 0 0 0
  %sum = tl.contract real %a[i, k], %b[k, j] -> [i, j] : tensor<2x0xf32>, tensor<0x3xf32> -> tensor<2x3xf32>
  // CHECK: least: inf inf inf inf inf inf
  %least = tl.contract min_plus %a[i, k], %b[k, j] -> [i, j] : tensor<2x0xf32>, tensor<0x3xf32> -> tensor<2x3xf32>
  // CHECK: most: -inf -inf -inf -inf -inf -inf
  %most = tl.contract max_plus %a[i, k], %b[k, j] -> [i, j] : tensor<2x0xf32>, tensor<0x3xf32> -> tensor<2x3xf32>
  // CHECK: evidence: -inf -inf -inf -inf -inf -inf
  %evidence = tl.contract log %a[i, k], %b[k, j] -> [i, j] : tensor<2x0xf32>, tensor<0x3xf32> -> tensor<2x3xf32>

  %p = tl.constant dense<> : tensor<2x0xi1>
  %q = tl.constant dense<> : tensor<0x3xi1>
  // CHECK: facts:
  %facts = tl.contract boolean %p[i, k], %q[k, j] -> [i, j] : tensor<2x0xi1>, tensor<0x3xi1> -> tensor<2x3xi1>

  return %sum, %least, %most, %evidence, %facts : tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xi1>
}
