// RUN: %gives-results
// An index that is repeated takes the diagonal, and never looks at the other cells.

func.func @main() -> (
    tensor<3xi1> {tl.name = "once"},
    tensor<3xi1> {tl.name = "twice"},
    tensor<2xf32> {tl.name = "summed"},
    tensor<2xf32> {tl.name = "tame"}) {
  %r = tl.constant dense<[[false, true, false], [false, false, false], [false, false, true]]> : tensor<3x3xi1>
  // CHECK: once: 2
  %once = tl.project boolean %r[x, x] -> [x] : tensor<3x3xi1> -> tensor<3xi1>
  // CHECK: twice: 2
  %twice = tl.join boolean %r[x, x], %r[x, x] -> [x] : tensor<3x3xi1>, tensor<3x3xi1> -> tensor<3xi1>

  %count = tl.iota along 0 : tensor<12xf32>
  %t = tl.reshape %count : tensor<12xf32> -> tensor<2x2x3xf32>
  // CHECK: summed: 3 30
  %summed = tl.project real %t[i, i, j] -> [i] : tensor<2x2x3xf32> -> tensor<2xf32>

  %wild = tl.constant dense<[[1.0, 0x7F800000], [0x7FC00000, 2.0]]> : tensor<2x2xf32>
  // CHECK: tame: 1 2
  %tame = tl.project real %wild[i, i] -> [i] : tensor<2x2xf32> -> tensor<2xf32>

  return %once, %twice, %summed, %tame : tensor<3xi1>, tensor<3xi1>, tensor<2xf32>, tensor<2xf32>
}
