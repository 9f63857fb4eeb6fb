// RUN: %gives-results
// Folds at the edges of the floats.

func.func @main() -> (
    tensor<4xf32> {tl.name = "logsumexp"},
    tensor<3xf32> {tl.name = "greatest"},
    tensor<3xf32> {tl.name = "least"},
    tensor<3xf32> {tl.name = "tropical"},
    tensor<3xf32> {tl.name = "group_max"},
    tensor<3xf32> {tl.name = "group_min"}) {
  %logs = tl.constant dense<[[0xFF800000, 0xFF800000], [1000.0, 1000.0], [0x7F800000, 0.0], [0x7FC00000, 2.0]]> : tensor<4x2xf32>
  // CHECK: logsumexp: -inf 1000.693{{[0-9]*}} inf 2
  %logsumexp = tl.project log %logs[i, j] -> [i] : tensor<4x2xf32> -> tensor<4xf32>

  %x = tl.constant dense<[[0x7FC00000, 1.0, 3.0], [1.0, 0x7FC00000, 3.0], [1.0, 3.0, 0x7FC00000]]> : tensor<3x3xf32>
  // CHECK: greatest: NaN NaN NaN
  %greatest = tl.project max %x[i, j] -> [i] : tensor<3x3xf32> -> tensor<3xf32>
  // CHECK: least: NaN NaN NaN
  %least = tl.project min %x[i, j] -> [i] : tensor<3x3xf32> -> tensor<3xf32>
  // CHECK: tropical: 3 3 3
  %tropical = tl.project max_plus %x[i, j] -> [i] : tensor<3x3xf32> -> tensor<3xf32>

  %values = tl.constant dense<[-3.0, -1.0]> : tensor<2xf32>
  %rows = tl.constant dense<[[0, 0], [1, 2]]> : tensor<2x2xi32>
  %group = tl.tuples boolean %rows : tensor<2x2xi32> -> tensor<2x3xi1>
  // CHECK: group_max: -3 -inf -1
  %group_max = tl.contract max %values[v], %group[v, g] -> [g] : tensor<2xf32>, tensor<2x3xi1> -> tensor<3xf32>
  // CHECK: group_min: -3 inf -1
  %group_min = tl.contract min %values[v], %group[v, g] -> [g] : tensor<2xf32>, tensor<2x3xi1> -> tensor<3xf32>

  return %logsumexp, %greatest, %least, %tropical, %group_max, %group_min
      : tensor<4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}
