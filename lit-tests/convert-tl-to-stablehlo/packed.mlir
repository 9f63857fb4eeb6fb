// RUN: tl-opt %s --tl-pack-signature --tl-choose-forms --convert-tl-to-stablehlo | %judge \
// RUN:   | FileCheck %s --implicit-check-not=1000x1000xi1 --implicit-check-not=dot_general

!relation = tensor<1000x1000xi1>

// CHECK-LABEL: @product_with_a_transpose
// CHECK: "stablehlo.while"
// CHECK: "stablehlo.gather"
func.func @product_with_a_transpose(%r: !relation) -> !relation {
  %siblings = tl.contract boolean %r[p, x], %r[p, y] -> [x, y] : !relation, !relation -> !relation
  return %siblings : !relation
}

// CHECK-LABEL: @negation_and_inequality
// CHECK: "stablehlo.xor"(%arg0, {{.*}} -> tensor<1000x32xui32>
func.func @negation_and_inequality(%r: !relation) -> !relation {
  %x = tl.iota along 0 : tensor<1000x1000xi32>
  %y = tl.iota along 1 : tensor<1000x1000xi32>
  %differ = tl.compare ne %x, %y : tensor<1000x1000xi32> -> !relation
  %not = tl.not %r : !relation
  %both = tl.contract boolean %not[x, y], %differ[x, y] -> [x, y] : !relation, !relation -> !relation
  return %both : !relation
}

// CHECK-LABEL: @closure_of_tuples
// CHECK: "stablehlo.scatter"
// CHECK: "stablehlo.while"
func.func @closure_of_tuples(%pairs: tensor<50x2xi32>) -> !relation {
  %edge = tl.tuples boolean %pairs : tensor<50x2xi32> -> !relation
  %paths, %settled = tl.closure boolean %edge : !relation, tensor<i1>
  return %paths : !relation
}
