// RUN: %gives-results
// The least cell and its first position, in one fold over two tensors.

tl.reducer @argmin identity {
  %never = arith.constant 0x7F800000 : f32
  %nowhere = arith.constant 2147483647 : i32
  tl.yield %never, %nowhere : f32, i32
} lift {
^bb0(%cost: f32, %at: i32):
  tl.yield %cost, %at : f32, i32
} combine {
^bb0(%cost: f32, %at: i32, %other_cost: f32, %other_at: i32):
  %less = arith.cmpf olt, %cost, %other_cost : f32
  %tie = arith.cmpf oeq, %cost, %other_cost : f32
  %first = arith.minsi %at, %other_at : i32
  %winner = arith.select %less, %at, %other_at : i32
  %least_at = arith.select %tie, %first, %winner : i32
  %least = arith.minimumf %cost, %other_cost : f32
  tl.yield %least, %least_at : f32, i32
} finalize {
^bb0(%cost: f32, %at: i32):
  tl.yield %cost, %at : f32, i32
}

func.func @main() -> (
    tensor<2xf32> {tl.name = "least"},
    tensor<2xi32> {tl.name = "at"}) {
  %cost = tl.constant dense<[[4.0, 1.0, 1.0, 3.0], [-2.0, 0.0, 5.0, -7.0]]> : tensor<2x4xf32>
  %position = tl.iota along 0 : tensor<4xi32>

  // CHECK: least: 1 -7
  // CHECK: at: 1 3
  %least, %at = tl.reduce @argmin %cost[i, j], %position[j] -> [i]
      : tensor<2x4xf32>, tensor<4xi32> -> tensor<2xf32>, tensor<2xi32>

  return %least, %at : tensor<2xf32>, tensor<2xi32>
}
