// RUN: %gives-results
// RUN: tl-opt %s --lower-tl-to-stablehlo | grep -F '[{"x"}, {}]'
// The gradient of a shortest distance marks its path, whose edges lie on both devices.

module attributes {tl.mesh = {x = 2}} {
  func.func @main() -> (tensor<f32> {tl.name = "distance"}, tensor<3x3xf32> {tl.name = "slope"}) {
    %costs = tl.constant dense<[[9.0, 7.0, 1.0], [9.0, 9.0, 9.0], [9.0, 2.0, 9.0]]> : tensor<3x3xf32>
    %one = tl.one real : tensor<f32>
    // CHECK: distance: 3
    // CHECK: slope: 0 0 1 0 0 0 0 1 0
    %distance, %slope, %settled = tl.gradient by %costs seeded %one
        : tensor<3x3xf32>, tensor<f32> -> tensor<f32>, tensor<3x3xf32>, tensor<i1> {
    ^bb0(%edge: tensor<3x3xf32>):
      %none = tl.zero min_plus : tensor<3x3xf32>
      %path, %done = tl.fixpoint (min_plus %known = %none) : tensor<3x3xf32> {
        %longer = tl.contract min_plus %known[x, y], %edge[y, z] -> [x, z]
            : tensor<3x3xf32>, tensor<3x3xf32> -> tensor<3x3xf32>
        %next = tl.add min_plus %edge, %longer : tensor<3x3xf32>
        tl.yield %next : tensor<3x3xf32>
      }
      %cell = tl.read min_plus [] from %path[0, 1] : tensor<3x3xf32> -> tensor<f32>
      tl.yield %cell : tensor<f32>
    }
    return %distance, %slope : tensor<f32>, tensor<3x3xf32>
  }
}
