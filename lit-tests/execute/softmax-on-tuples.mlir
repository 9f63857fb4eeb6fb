// RUN: %gives-results
// Node 0 shares evenly between two edges, node 1 gives all to one, and the others have no edge.

!square = tensor<300x300xf32>
!graph = tensor<300x300xi1>

func.func @main() -> (tensor<3xf32> {tl.name = "mixed"}) {
  // CHECK: mixed: 6 2 0
  %pairs = tl.constant dense<[[0, 4], [0, 8], [1, 2], [1, 9], [-1, -1]]> : tensor<5x2xi32>
  %raw = tl.constant dense<[500.0, 500.0, -3.0, -900.0, 7.0]> : tensor<5xf32>
  %edge = tl.tuples boolean sorted %pairs : tensor<5x2xi32> -> !graph
  %score = tl.tuples max sorted %pairs, %raw : tensor<5x2xi32>, tensor<5xf32> -> !square
  %share = tl.nonlinearity softmax %score along 1 : !square
  %node = tl.iota along 0 : tensor<300xf32>
  %mixed = tl.contract real %share[i, j], %edge[i, j], %node[j] -> [i] : !square, !graph, tensor<300xf32> -> tensor<300xf32>
  %first = tl.read real [i] from %mixed[i] : tensor<300xf32> -> tensor<3xf32>
  return %first : tensor<3xf32>
}
