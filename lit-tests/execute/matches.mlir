// RUN: %gives-results
// Matches that fill several batches, a key with more of them than a batch, and keys that match nothing.

func.func @main() -> (tensor<5xi32> {tl.name = "partners"}, tensor<i32> {tl.name = "last"}) {
  %left = tl.constant dense<[2, 0, -1, 3, 2]> : tensor<5xi32>
  %right = tl.constant dense<[2, 2, 3, 0, 2, -1, 2, 1]> : tensor<8xi32>

  // CHECK: partners: 4 1 0 0 4
  %partners = tl.match counting %left, %right below 3 : tensor<5xi32>, tensor<8xi32> -> tensor<5xi32> {
  ^bb0(%i: tensor<3x1xi32>, %j: tensor<3x1xi32>):
    %ones = tl.one counting : tensor<3xi32>
    %counts = tl.scatter counting %ones at %i : tensor<3xi32>, tensor<3x1xi32> -> tensor<5xi32>
    tl.yield %counts : tensor<5xi32>
  }

  // CHECK: last: 6
  %last = tl.match max %left, %right below 3 : tensor<5xi32>, tensor<8xi32> -> tensor<i32> {
  ^bb0(%i: tensor<2x1xi32>, %j: tensor<2x1xi32>):
    %greatest = tl.project max %j[row, column] -> [] : tensor<2x1xi32> -> tensor<i32>
    tl.yield %greatest : tensor<i32>
  }
  return %partners, %last : tensor<5xi32>, tensor<i32>
}
