// RUN: %gives-results
// The distances 5 and 6 hold for a sweep each, and nothing after the fixpoint sees them.

func.func @main() -> (
    tensor<4xf32> {tl.name = "last"},
    tensor<4xi1> {tl.name = "distant"},
    tensor<i1> {tl.check = "settled"}) {
  // CHECK: last: 0 1 2 3
  %roads = tl.constant dense<[[0, 2], [0, 1], [1, 2], [2, 3]]> : tensor<4x2xi32>
  %costs = tl.constant dense<[5.0, 1.0, 1.0, 1.0]> : tensor<4xf32>
  %edge = tl.tuples min_plus %roads, %costs : tensor<4x2xi32>, tensor<4xf32> -> tensor<4x4xf32>
  %free = tl.one min_plus : tensor<f32>
  %source = tl.write min_plus %free[] to [0] : tensor<f32> -> tensor<4xf32>
  %none = tl.zero min_plus : tensor<4xf32>
  %last, %settled = tl.fixpoint (min_plus %known = %none) : tensor<4xf32> {
    %longer = tl.contract min_plus %known[x], %edge[x, y] -> [y] : tensor<4xf32>, tensor<4x4xf32> -> tensor<4xf32>
    %next = tl.add min_plus %source, %longer : tensor<4xf32>
    tl.yield %next : tensor<4xf32>
  }
  %far = tl.constant dense<5.0> : tensor<4xf32>
  // CHECK: distant:
  %distant = tl.compare ge %last, %far : tensor<4xf32> -> tensor<4xi1>

  return %last, %distant, %settled : tensor<4xf32>, tensor<4xi1>, tensor<i1>
}
