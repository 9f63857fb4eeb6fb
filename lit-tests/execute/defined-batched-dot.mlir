// RUN: %gives-results
// A dot_general over a ring, with a batch axis that is first on one side and last on the other.

tl.semiring @mod7 : i32 laws [commutative, distributive] zero {
  %zero = arith.constant 0 : i32
  tl.yield %zero : i32
} one {
  %one = arith.constant 1 : i32
  tl.yield %one : i32
} add {
^bb0(%a: i32, %b: i32):
  %seven = arith.constant 7 : i32
  %sum = arith.addi %a, %b : i32
  %rest = arith.remui %sum, %seven : i32
  tl.yield %rest : i32
} multiply {
^bb0(%a: i32, %b: i32):
  %seven = arith.constant 7 : i32
  %product = arith.muli %a, %b : i32
  %rest = arith.remui %product, %seven : i32
  tl.yield %rest : i32
}

func.func @main() -> (
    tensor<2x2x2xi32> {tl.name = "product"}) {
  %lhs = tl.constant dense<[[[1, 2], [3, 4]], [[5, 6], [0, 1]]]> : tensor<2x2x2xi32>
  %rhs = tl.constant dense<[[[5, 2], [6, 0]], [[0, 3], [1, 4]]]> : tensor<2x2x2xi32>

  // [[1, 2], [3, 4]] [[5, 6], [0, 1]] = [[5, 8], [15, 22]], and [[5, 6], [0, 1]] [[2, 0], [3, 4]] = [[28, 24], [3, 4]].
  %terms = tl.join @mod7 %lhs[b, i, k], %rhs[k, j, b] -> [b, i, k, j]
      : tensor<2x2x2xi32>, tensor<2x2x2xi32> -> tensor<2x2x2x2xi32>
  // CHECK: product: 5 1 1 1 0 3 3 4
  %product = tl.project @mod7 %terms[b, i, k, j] -> [b, i, j] : tensor<2x2x2x2xi32> -> tensor<2x2x2xi32>

  return %product : tensor<2x2x2xi32>
}
