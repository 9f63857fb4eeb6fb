// RUN: tl-opt %s | FileCheck %s

// CHECK-LABEL: func.func @default_algebras
// CHECK: tl.fixpoint (boolean %{{.*}} = %arg0, real %{{.*}} = %arg1)
func.func @default_algebras(%facts: tensor<4xi1>, %weights: tensor<4xf32>) {
  %0:4 = tl.fixpoint (%known = %facts, %rank = %weights) : tensor<4xi1>, tensor<4xf32> {
    tl.yield %known, %rank : tensor<4xi1>, tensor<4xf32>
  }
  return
}

// CHECK-LABEL: func.func @named_variables
// CHECK: tl.read real [d0, d1] from %arg0[d0 + d1]
// CHECK: tl.write real %{{.*}}[d0, d1] to [d1]
func.func @named_variables(%signal: tensor<8xf32>) {
  %windows = tl.read real [x, dx] from %signal[x + dx] : tensor<8xf32> -> tensor<6x3xf32>
  %sums = tl.write real %windows[x, dx] to [dx] : tensor<6x3xf32> -> tensor<3xf32>
  return
}

// CHECK-LABEL: func.func @needless_quotes
// CHECK: tl.project real %arg0[i] -> [i]
func.func @needless_quotes(%x: tensor<2xf32>) {
  %0 = tl.project "real" %x["i"] -> [i] : tensor<2xf32> -> tensor<2xf32>
  return
}
