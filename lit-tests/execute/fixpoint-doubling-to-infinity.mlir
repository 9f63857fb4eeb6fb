// RUN: %fails-a-check
// A negative cycle doubles until it stops changing at -inf, which is no answer.

// CHECK: error: does not settle
func.func @main() -> (tensor<2x2xf32>, tensor<i1> {tl.check = "does not settle"}) {
  %edge = tl.constant dense<[[0x7F800000, 1.0], [-2.0, 0x7F800000]]> : tensor<2x2xf32>
  %none = tl.zero min_plus : tensor<2x2xf32>
  %last, %settled = tl.fixpoint (min_plus %known = %none) : tensor<2x2xf32> {
    %longer = tl.contract min_plus %known[x, y], %known[y, z] -> [x, z]
        : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
    %next = tl.add min_plus %edge, %longer : tensor<2x2xf32>
    tl.yield %next : tensor<2x2xf32>
  }
  return %last, %settled : tensor<2x2xf32>, tensor<i1>
}
