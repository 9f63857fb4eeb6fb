// RUN: %gives-results
// The mean distance along an axis: each pair of cells is mapped, then folded as a sum and a count.

tl.reducer @mean_gap identity {
  %zero = arith.constant 0.0 : f32
  tl.yield %zero, %zero : f32, f32
} lift {
^bb0(%a: f32, %b: f32):
  %difference = arith.subf %a, %b : f32
  %gap = math.absf %difference : f32
  %one = arith.constant 1.0 : f32
  tl.yield %gap, %one : f32, f32
} combine {
^bb0(%sum: f32, %count: f32, %other_sum: f32, %other_count: f32):
  %sums = arith.addf %sum, %other_sum : f32
  %counts = arith.addf %count, %other_count : f32
  tl.yield %sums, %counts : f32, f32
} finalize {
^bb0(%sum: f32, %count: f32):
  %mean = arith.divf %sum, %count : f32
  tl.yield %mean : f32
}

func.func @main() -> (
    tensor<2x3xf32> {tl.name = "gaps"},
    tensor<3xf32> {tl.name = "guarded"}) {
  %a = tl.constant dense<[[0.0, 0.0], [1.0, 4.0]]> : tensor<2x2xf32>
  %b = tl.constant dense<[[3.0, 4.0], [1.0, 1.0], [-1.0, 0.0]]> : tensor<3x2xf32>

  // CHECK: gaps: 3.5 1 0.5 1 1.5 3
  %gaps = tl.reduce @mean_gap %a[i, d], %b[j, d] -> [i, j] : tensor<2x2xf32>, tensor<3x2xf32> -> tensor<2x3xf32>

  // The third row has no cell to fold, and 0 / 0 is a NaN.
  %seen = tl.constant dense<[[true, true], [false, true], [false, false]]> : tensor<3x2xi1>
  %origin = tl.zero real : tensor<f32>
  // CHECK: guarded: 3.5 1 NaN
  %guarded = tl.reduce @mean_gap %origin[], %b[j, d] where %seen[j, d] -> [j]
      : tensor<f32>, tensor<3x2xf32>, tensor<3x2xi1> -> tensor<3xf32>

  return %gaps, %guarded : tensor<2x3xf32>, tensor<3xf32>
}
