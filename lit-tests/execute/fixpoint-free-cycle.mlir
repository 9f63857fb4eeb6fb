// RUN: %gives-results
// A negative edge on a cycle of cost 0 settles.

func.func @main() -> (
    tensor<2xf32> {tl.name = "last"},
    tensor<i1> {tl.check = "settled"}) {
  // CHECK: last: 0 1
  %roads = tl.constant dense<[[0, 1], [1, 0]]> : tensor<2x2xi32>
  %costs = tl.constant dense<[1.0, -1.0]> : tensor<2xf32>
  %edge = tl.tuples min_plus %roads, %costs : tensor<2x2xi32>, tensor<2xf32> -> tensor<2x2xf32>
  %free = tl.one min_plus : tensor<f32>
  %source = tl.write min_plus %free[] to [0] : tensor<f32> -> tensor<2xf32>
  %none = tl.zero min_plus : tensor<2xf32>
  %last, %settled = tl.fixpoint (min_plus %known = %none) limit 100 : tensor<2xf32> {
    %longer = tl.contract min_plus %known[x], %edge[x, y] -> [y] : tensor<2xf32>, tensor<2x2xf32> -> tensor<2xf32>
    %next = tl.add min_plus %source, %longer : tensor<2xf32>
    tl.yield %next : tensor<2xf32>
  }

  return %last, %settled : tensor<2xf32>, tensor<i1>
}
