// RUN: %fails-a-check
// A cell that flips between 0 and inf is no rounding noise either.

// CHECK: error: does not settle
func.func @main() -> (tensor<f32>, tensor<i1> {tl.check = "does not settle"}) {
  %zero = tl.zero real : tensor<f32>
  %last, %settled = tl.fixpoint (%y = %zero) : tensor<f32> {
    %next = tl.nonlinearity reciprocal %y : tensor<f32>
    tl.yield %next : tensor<f32>
  }
  return %last, %settled : tensor<f32>, tensor<i1>
}
