// RUN: %gives-results
// The integers modulo 7, in each op that takes an algebra.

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
    tensor<2xi32> {tl.name = "ones"},
    tensor<3xi32> {tl.name = "sums"},
    tensor<3xi32> {tl.name = "products"},
    tensor<i32> {tl.name = "dot"},
    tensor<3xi32> {tl.name = "masked"},
    tensor<2xi32> {tl.name = "pooled"},
    tensor<3xi32> {tl.name = "listed"}) {
  %a = tl.constant dense<[3, 5, 6]> : tensor<3xi32>
  %b = tl.constant dense<[4, 4, 6]> : tensor<3xi32>
  %some = tl.constant dense<[true, false, true]> : tensor<3xi1>

  // CHECK: ones: 1 1
  %ones = tl.one @mod7 : tensor<2xi32>
  // CHECK: sums: 0 2 5
  %sums = tl.add @mod7 %a, %b : tensor<3xi32>
  // CHECK: products: 5 6 1
  %products = tl.join @mod7 %a[i], %b[i] -> [i] : tensor<3xi32>, tensor<3xi32> -> tensor<3xi32>
  // CHECK: dot: 5
  %dot = tl.project @mod7 %products[i] -> [] : tensor<3xi32> -> tensor<i32>
  // CHECK: masked: 3 0 6
  %masked = tl.join @mod7 %a[i], %some[i] -> [i] : tensor<3xi32>, tensor<3xi1> -> tensor<3xi32>
  // CHECK: pooled: 1 6
  %pooled = tl.write @mod7 %a[i] to [i floordiv 2] : tensor<3xi32> -> tensor<2xi32>

  %rows = tl.constant dense<[[1], [0], [1]]> : tensor<3x1xi32>
  // CHECK: listed: 5 2 0
  %listed = tl.tuples @mod7 %rows, %a : tensor<3x1xi32>, tensor<3xi32> -> tensor<3xi32>

  return %ones, %sums, %products, %dot, %masked, %pooled, %listed
      : tensor<2xi32>, tensor<3xi32>, tensor<3xi32>, tensor<i32>, tensor<3xi32>, tensor<2xi32>, tensor<3xi32>
}
