// RUN: %gives-results
// A complement has no facts beyond the end of its axis.

func.func @main() -> (
    tensor<2xi1> {tl.name = "a"},
    tensor<i32> {tl.name = "count"}) {
  %b = tl.constant dense<[true, false]> : tensor<2xi1>
  // CHECK: a: 1
  %a = tl.not %b : tensor<2xi1>
  // CHECK: count: 1
  %count = tl.contract real %a[x] -> [] : tensor<2xi1> -> tensor<i32>

  return %a, %count : tensor<2xi1>, tensor<i32>
}
