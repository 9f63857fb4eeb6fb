// RUN: tl-opt %s --split-input-file --verify-diagnostics --tl-find-splits | FileCheck %s

// The split passes through ops that have no indices, and the weights stay whole.
// CHECK-LABEL: func.func @batch
// CHECK-SAME: tensor<8x3xf32> {tl.split = ["b", ""]}, %{{.*}}: tensor<3x4xf32>) -> (tensor<4x8xf32> {tl.split = ["", "b"]})
module attributes {tl.mesh = {b = 2}} {
  func.func @batch(%x: tensor<8x3xf32>, %w: tensor<3x4xf32>) -> tensor<4x8xf32> {
    %positive = tl.nonlinearity relu %x : tensor<8x3xf32>
    %h = tl.contract real %positive[b, i], %w[i, j] -> [b, j] : tensor<8x3xf32>, tensor<3x4xf32> -> tensor<8x4xf32>
    %turned = tl.read real [j, b] from %h[b, j] : tensor<8x4xf32> -> tensor<4x8xf32>
    return %turned : tensor<4x8xf32>
  }
}

// -----

// No port has the recursion's axes, so its split is kept under its name.
// CHECK: tl.split = {Path = ["x", ""]}
module attributes {tl.mesh = {x = 2}} {
  func.func @by_name(%edge: tensor<8x8xi1> {tl.split = ["", ""]}) -> tensor<i1> {
    %path, %settled = tl.fixpoint (boolean %known = %edge) : tensor<8x8xi1> {
      %longer = tl.contract boolean %known[x, y], %edge[y, z] -> [x, z] : tensor<8x8xi1>, tensor<8x8xi1> -> tensor<8x8xi1>
      %next = tl.add boolean %known, %longer : tensor<8x8xi1>
      tl.yield %next : tensor<8x8xi1>
    } loc("Path")
    %cyclic = tl.project boolean %path[n, n] -> [] : tensor<8x8xi1> -> tensor<i1>
    return %cyclic : tensor<i1>
  }
}

// -----

// A list of tuples has its relation's name and rank, but not its axes.
// CHECK-LABEL: func.func @list(%{{.*}}: tensor<6x2xi32> {tl.name = "Edge"}) -> (tensor<8x8xi1> {tl.split = ["x", ""]})
module attributes {tl.mesh = {x = 2}, tl.split = {Edge = ["x", ""]}} {
  func.func @list(%rows: tensor<6x2xi32> {tl.name = "Edge"}) -> tensor<8x8xi1> {
    %edge = tl.tuples boolean %rows : tensor<6x2xi32> -> tensor<8x8xi1> loc("Edge")
    return %edge : tensor<8x8xi1>
  }
}

// -----

// expected-error @+1 {{the program has no index 'x' to shard by; its indices are i, j}}
module attributes {tl.mesh = {x = 2}} {
  func.func @unknown(%a: tensor<4x4xf32>) -> tensor<4xf32> {
    %sums = tl.project real %a[i, j] -> [i] : tensor<4x4xf32> -> tensor<4xf32>
    return %sums : tensor<4xf32>
  }
}
