// RUN: tl-opt %s --tl-choose-forms | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: tl-opt %s --tl-choose-forms=target=gpu | FileCheck %s --check-prefixes=CHECK,GPU

!relation = tensor<100x100xi1>

// CHECK-LABEL: @a_product_and_what_follows_it
// CPU-NEXT: tl.contract {{.*}} {tl.form = "packed"}
// CPU-NEXT: tl.not %0 {tl.form = "packed"}
// GPU-NOT: packed
func.func @a_product_and_what_follows_it(%r: !relation) -> !relation {
  %two = tl.contract boolean %r[x, y], %r[y, z] -> [x, z] : !relation, !relation -> !relation
  %not = tl.not %two : !relation
  return %not : !relation
}

// CHECK-LABEL: @a_mask_on_numbers_stays_dense
// CHECK-NOT: packed
func.func @a_mask_on_numbers_stays_dense(%r: !relation, %x: tensor<100x100xf32>) -> tensor<100x100xf32> {
  %not = tl.not %r : !relation
  %masked = tl.contract real %not[i, j], %x[i, j] -> [i, j] : !relation, tensor<100x100xf32> -> tensor<100x100xf32>
  return %masked : tensor<100x100xf32>
}

// CHECK-LABEL: @a_closure
// CHECK-NEXT: tl.closure boolean %arg0 {tl.form = "packed"}
func.func @a_closure(%r: !relation) -> !relation {
  %paths, %settled = tl.closure boolean %r : !relation, tensor<i1>
  return %paths : !relation
}
