// RUN: %gives-results
// Transpose, slice, reshape, broadcast and their kin.

func.func @main() -> (
    tensor<3x2xi32> {tl.name = "transposed"},
    tensor<2xi32> {tl.name = "sliced"},
    tensor<6xi32> {tl.name = "reshaped"},
    tensor<2x3xi32> {tl.name = "broadcast"},
    tensor<4xi32> {tl.name = "reversed"},
    tensor<2x2xi32> {tl.name = "diagonal"},
    tensor<2x5xi32> {tl.name = "joined"}) {
  %m = tl.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>

  // CHECK: transposed: 1 4 2 5 3 6
  %transposed = tl.project real %m[i, j] -> [j, i] : tensor<2x3xi32> -> tensor<3x2xi32>
  // CHECK: sliced: 4 6
  %sliced = tl.read real [j] from %m[1, j * 2] : tensor<2x3xi32> -> tensor<2xi32>
  // CHECK: reshaped: 1 4 2 5 3 6
  %reshaped = tl.reshape %transposed : tensor<3x2xi32> -> tensor<6xi32>
  // CHECK: broadcast: 4 4 4 6 6 6
  %broadcast = tl.read real [i, j] from %sliced[i] : tensor<2xi32> -> tensor<2x3xi32>
  // CHECK: reversed: 3 2 1 2147483647
  %reversed = tl.read min_plus [j] from %m[0, 2 - j] : tensor<2x3xi32> -> tensor<4xi32>
  // CHECK: diagonal: 4 0 0 6
  %diagonal = tl.write real %sliced[i] to [i, i] : tensor<2xi32> -> tensor<2x2xi32>
  // CHECK: joined: 1 2 3 4 0 4 5 6 0 6
  %joined = tl.concat %m, %diagonal along 1 : tensor<2x3xi32>, tensor<2x2xi32> -> tensor<2x5xi32>

  return %transposed, %sliced, %reshaped, %broadcast, %reversed, %diagonal, %joined
      : tensor<3x2xi32>, tensor<2xi32>, tensor<6xi32>, tensor<2x3xi32>, tensor<4xi32>, tensor<2x2xi32>, tensor<2x5xi32>
}
