// RUN: %fails-a-check
// A relation that loses facts has a cap.

// CHECK: error: does not settle
func.func @main() -> (tensor<1xi1>, tensor<i1> {tl.check = "does not settle"}) {
  %none = tl.zero boolean : tensor<1xi1>
  %last, %settled = tl.fixpoint (%known = %none) : tensor<1xi1> {
    %next = tl.not %known : tensor<1xi1>
    tl.yield %next : tensor<1xi1>
  }
  return %last, %settled : tensor<1xi1>, tensor<i1>
}
