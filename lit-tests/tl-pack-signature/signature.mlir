// RUN: tl-opt %s --tl-pack-signature | FileCheck %s

// CHECK-LABEL: func.func @main(
// CHECK-SAME: %arg0: tensor<3x2xui32> {tl.name = "R", tl.packed = 33 : i64}, %arg1: tensor<i1>, %arg2: tensor<4xf32>)
// CHECK-SAME: -> (tensor<3x2xui32> {tl.packed = 33 : i64}, tensor<i1>)
// CHECK-NEXT: %[[R:.*]] = tl.unpack %arg0
// CHECK-NEXT: %[[NOT:.*]] = call @negate(%[[R]])
// CHECK-NEXT: %[[WORDS:.*]] = tl.pack %[[NOT]]
// CHECK-NEXT: return %[[WORDS]], %arg1
func.func @main(%r: tensor<3x33xi1> {tl.name = "R"}, %flag: tensor<i1>, %x: tensor<4xf32>) -> (tensor<3x33xi1>, tensor<i1>) {
  %not = call @negate(%r) : (tensor<3x33xi1>) -> tensor<3x33xi1>
  return %not, %flag : tensor<3x33xi1>, tensor<i1>
}

// CHECK-LABEL: func.func @negate(%arg0: tensor<3x33xi1>) -> tensor<3x33xi1>
func.func @negate(%r: tensor<3x33xi1>) -> tensor<3x33xi1> {
  %not = tl.not %r : tensor<3x33xi1>
  return %not : tensor<3x33xi1>
}
