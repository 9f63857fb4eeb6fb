// RUN: %fails-a-check
// A cell that grows by 1 a sweep is no rounding error, even beside one whose last bit is worth 64.

// CHECK: error: does not settle
func.func @main() -> (tensor<2xf32>, tensor<i1> {tl.check = "does not settle"}) {
  %start = tl.constant dense<[1.0e9, 0.0]> : tensor<2xf32>
  %step = tl.constant dense<[0.0, 1.0]> : tensor<2xf32>
  %last, %settled = tl.fixpoint (%y = %start) : tensor<2xf32> {
    %next = tl.add real %y, %step : tensor<2xf32>
    tl.yield %next : tensor<2xf32>
  }
  return %last, %settled : tensor<2xf32>, tensor<i1>
}
