// RUN: tl-opt %s --tl-differentiate='function=layer' | FileCheck %s
// RUN: not tl-opt %s --tl-differentiate='function=other' 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not tl-opt %s --tl-differentiate='function=count' 2>&1 | FileCheck %s --check-prefix=NO-FLOATS

// UNKNOWN: error: no function of one block is named 'other'

// CHECK-LABEL: func.func @layer(
// CHECK-SAME: %[[W:.*]]: tensor<2x3xf32> {tl.name = "W"}, %[[X:.*]]: tensor<3xf32>, %[[G:.*]]: tensor<2xf32> {tl.name = "cotangent_Y"})
// CHECK-SAME: {tl.name = "Y"}, tensor<2x3xf32> {tl.name = "grad_W"}, tensor<3xf32>, tensor<i1> {tl.check
// CHECK: %[[Y:.*]] = tl.contract real
// CHECK: %[[DW:.*]] = tl.contract counting %[[G]][i], %[[X]][j] -> [i, j]
// CHECK: %[[DX:.*]] = tl.contract counting %[[G]][i], %[[W]][i, j] -> [j]
// CHECK: return %[[Y]], %[[DW]], %[[DX]],
func.func @layer(%w: tensor<2x3xf32> {tl.name = "W"}, %x: tensor<3xf32>) -> (tensor<2xf32> {tl.name = "Y"}) {
  %y = tl.contract real %w[i, j], %x[j] -> [i] : tensor<2x3xf32>, tensor<3xf32> -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// NO-FLOATS: :[[@LINE+1]]:1: error: 'count' has no gradient, since it does not both take and give floats
func.func @count(%n: tensor<i32>) -> tensor<i32> {
  return %n : tensor<i32>
}
