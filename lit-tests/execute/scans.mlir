// RUN: %gives-results
// Running sums from either end, and a scan of no steps.

func.func @main() -> (
    tensor<4xi32> {tl.name = "forward"},
    tensor<4xi32> {tl.name = "backward"},
    tensor<i32> {tl.name = "total"},
    tensor<i32> {tl.name = "none"}) {
  %zero = tl.zero real : tensor<i32>
  %terms = tl.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  // CHECK: forward: 1 3 6 10
  %forward = tl.scan carrying 1 of %zero, %terms : tensor<i32>, tensor<4xi32> -> tensor<4xi32> {
  ^bb0(%before: tensor<i32>, %term: tensor<i32>):
    %sum = tl.add real %before, %term : tensor<i32>
    tl.yield %sum, %sum : tensor<i32>, tensor<i32>
  }
  // CHECK: backward: 9 7 4 0
  // CHECK: total: 10
  %backward, %total = tl.scan backward carrying 1 of %zero, %terms
      : tensor<i32>, tensor<4xi32> -> tensor<4xi32>, tensor<i32> {
  ^bb0(%after: tensor<i32>, %term: tensor<i32>):
    %sum = tl.add real %after, %term : tensor<i32>
    tl.yield %sum, %after : tensor<i32>, tensor<i32>
  }
  %no_terms = tl.zero real : tensor<0xi32>
  %no_sums = tl.scan carrying 1 of %zero, %no_terms : tensor<i32>, tensor<0xi32> -> tensor<0xi32> {
  ^bb0(%before: tensor<i32>, %term: tensor<i32>):
    tl.yield %term, %before : tensor<i32>, tensor<i32>
  }
  // CHECK: none: 0
  %none = tl.project real %no_sums[t] -> [] : tensor<0xi32> -> tensor<i32>
  return %forward, %backward, %total, %none : tensor<4xi32>, tensor<4xi32>, tensor<i32>, tensor<i32>
}
