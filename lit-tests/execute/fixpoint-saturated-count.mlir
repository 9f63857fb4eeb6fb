// RUN: %fails-a-check
// The paths around a cycle stop changing at the greatest integer, which is no answer.

// CHECK: error: does not settle
func.func @main() -> (tensor<2x2xi32>, tensor<i1> {tl.check = "does not settle"}) {
  %edge = tl.constant dense<[[0, 1], [1, 0]]> : tensor<2x2xi32>
  %none = tl.zero counting : tensor<2x2xi32>
  %last, %settled = tl.fixpoint (counting %known = %none) : tensor<2x2xi32> {
    %longer = tl.contract counting %known[x, y], %known[y, z] -> [x, z]
        : tensor<2x2xi32>, tensor<2x2xi32> -> tensor<2x2xi32>
    %next = tl.add counting %edge, %longer : tensor<2x2xi32>
    tl.yield %next : tensor<2x2xi32>
  }
  return %last, %settled : tensor<2x2xi32>, tensor<i1>
}
