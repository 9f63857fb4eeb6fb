// Each op has coordinates far outside its tensor, where a runtime that took them at their word would crash.
func.func @main() -> (
    tensor<3x3xf32> {tl.name = "listed"},
    tensor<3x3xf32> {tl.name = "read"},
    tensor<3x3xf32> {tl.name = "written"}) {
  %rows = tl.constant dense<[[0, 1], [2000000000, 0], [2, 2], [1, -2000000000]]> : tensor<4x2xi32>
  %costs = tl.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %listed = tl.tuples min_plus %rows, %costs : tensor<4x2xi32>, tensor<4xf32> -> tensor<3x3xf32>
  %read = tl.read min_plus [d0, d1] from %listed[d0 * 500000000 + d1, d1] : tensor<3x3xf32> -> tensor<3x3xf32>
  %written = tl.write min_plus %listed[d0, d1] to [d0 * 500000000 + d1, d1] : tensor<3x3xf32> -> tensor<3x3xf32>
  return %listed, %read, %written : tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>
}
