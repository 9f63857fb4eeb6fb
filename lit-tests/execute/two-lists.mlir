// RUN: %gives-results
// One list of tuples is read at the rows of another. A repeated row adds up, and padding is no fact.

!square = tensor<700x700xf32>
!graph = tensor<700x700xi1>

func.func @main() -> (tensor<f32> {tl.name = "shared"}, tensor<f32> {tl.name = "only"}) {
  %some = tl.constant dense<[[0, 0], [5, 6], [6, 5], [699, 699]]> : tensor<4x2xi32>
  %others = tl.constant dense<[[5, 6], [699, 699], [-1, 0], [5, 6], [699, 700], [7, 7]]> : tensor<6x2xi32>
  %weights = tl.constant dense<[1.0, 10.0, 100.0, 2.0, 1000.0, 10000.0]> : tensor<6xf32>
  %edge = tl.tuples boolean %some : tensor<4x2xi32> -> !graph
  %weight = tl.tuples real %others, %weights : tensor<6x2xi32>, tensor<6xf32> -> !square

  // CHECK: shared: 109
  %squares = tl.nonlinearity square %weight : !square
  %shared = tl.contract real %edge[i, j], %squares[i, j] -> [] : !graph, !square -> tensor<f32>

  // CHECK: only: 2
  %other = tl.tuples boolean %others : tensor<6x2xi32> -> !graph
  %absent = tl.not %other : !graph
  %only = tl.contract real %edge[i, j], %absent[i, j] -> [] : !graph, !graph -> tensor<f32>
  return %shared, %only : tensor<f32>, tensor<f32>
}
