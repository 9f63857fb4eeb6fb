// RUN: %gives-results
// A map over several tensors, with several results.

func.func @main() -> (
    tensor<4xf32> {tl.name = "clamped"},
    tensor<4xi1> {tl.name = "inside"}) {
  %x = tl.constant dense<[-3.0, 0.5, 9.0, 2.0]> : tensor<4xf32>
  %limit = tl.constant dense<[1, 1, 4, 2]> : tensor<4xi8>

  // CHECK: clamped: -1 0.5 4 2
  // CHECK: inside: 1 3
  %clamped, %inside = tl.map %x, %limit : tensor<4xf32>, tensor<4xi8> -> tensor<4xf32>, tensor<4xi1> {
  ^bb0(%value: f32, %size: i8):
    %high = arith.sitofp %size : i8 to f32
    %low = arith.negf %high : f32
    %raised = arith.maximumf %value, %low : f32
    %cell = arith.minimumf %raised, %high : f32
    %same = arith.cmpf oeq, %cell, %value : f32
    tl.yield %cell, %same : f32, i1
  }

  return %clamped, %inside : tensor<4xf32>, tensor<4xi1>
}
