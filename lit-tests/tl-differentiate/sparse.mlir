// RUN: tl-opt %s --tl-differentiate='function=main' | FileCheck %s --implicit-check-not=1000000x1000000

// Nothing has a cell for each pair of nodes, and the loop sums the weights' gradient on their rows.
// CHECK: tl.scan carrying 1 of {{.*}} -> tensor<20x1000000xf32>, tensor<1000000xf32>
// CHECK: tl.scan backward {{.*}} -> tensor<1000000xf32>, tensor<5000xf32>, tensor<i1>
func.func @main(%pairs: tensor<5000x2xi32>, %weights: tensor<5000xf32>, %start: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %edge = tl.tuples real %pairs, %weights : tensor<5000x2xi32>, tensor<5000xf32> -> tensor<1000000x1000000xf32>
  %last, %true = tl.fixpoint (%x = %start) sweeps 20 : tensor<1000000xf32> {
    %next = tl.contract real %edge[i, j], %x[i] -> [j] : tensor<1000000x1000000xf32>, tensor<1000000xf32> -> tensor<1000000xf32>
    tl.yield %next : tensor<1000000xf32>
  }
  return %last : tensor<1000000xf32>
}
