// RUN: %gives-results
// Every device needs all of a split tensor, and also just the part of it that the first holds.

module attributes {tl.mesh = {k = 4}} {
  func.func @main() -> (
      tensor<3x2xi32> {tl.name = "rows", tl.split = ["", "k"]},
      tensor<2x2xi32> {tl.name = "counts"},
      tensor<3x1xi32> {tl.name = "first"}) {
    // CHECK: rows: 1 0 0 1 1 0
    %rows = tl.constant dense<[[1, 0], [0, 1], [1, 0]]> : tensor<3x2xi32>
    // CHECK: counts: 0 1 2 0
    %counts = tl.tuples counting %rows : tensor<3x2xi32> -> tensor<2x2xi32>
    // CHECK: first: 1 0 1
    %column = tl.read real [r, c] from %rows[r, c] : tensor<3x2xi32> -> tensor<3x1xi32>
    return %rows, %counts, %column : tensor<3x2xi32>, tensor<2x2xi32>, tensor<3x1xi32>
  }
}
