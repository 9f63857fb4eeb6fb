// RUN: tl-opt %s --tl-expand-reducers | FileCheck %s
// RUN: tl-opt %s --lower-tl-to-stablehlo | FileCheck %s --check-prefix=LOWERED --implicit-check-not=1000000x1000000

tl.reducer @mean identity {
  %zero = arith.constant 0.0 : f32
  tl.yield %zero, %zero : f32, f32
} lift {
^bb0(%x: f32):
  %one = arith.constant 1.0 : f32
  tl.yield %x, %one : f32, f32
} combine {
^bb0(%sum: f32, %count: f32, %other_sum: f32, %other_count: f32):
  %0 = arith.addf %sum, %other_sum : f32
  %1 = arith.addf %other_count, %count : f32
  tl.yield %0, %1 : f32, f32
} finalize {
^bb0(%sum: f32, %count: f32):
  %mean = arith.divf %sum, %count : f32
  tl.yield %mean : f32
}

tl.reducer @any_of identity {
  %zero = arith.constant 0.0 : f32
  tl.yield %zero : f32
} lift {
^bb0(%chance: f32):
  tl.yield %chance : f32
} combine {
^bb0(%p: f32, %q: f32):
  %sum = arith.addf %p, %q : f32
  %both = arith.mulf %p, %q : f32
  %either = arith.subf %sum, %both : f32
  tl.yield %either : f32
} finalize {
^bb0(%chance: f32):
  tl.yield %chance : f32
}

// CHECK-LABEL: func.func @states_that_are_sums
// CHECK-COUNT-2: tl.project real
// CHECK: arith.divf
// CHECK-NOT: tl.reduce
// LOWERED-LABEL: func.func @states_that_are_sums
func.func @states_that_are_sums(%pairs: tensor<100x2xi32>, %value: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %edge = tl.tuples boolean %pairs : tensor<100x2xi32> -> tensor<1000000x1000000xi1>
  %mean = tl.reduce @mean %value[j] where %edge[j, i] -> [i]
      : tensor<1000000xf32>, tensor<1000000x1000000xi1> -> tensor<1000000xf32>
  return %mean : tensor<1000000xf32>
}

// CHECK-LABEL: func.func @any_other_reducer
// CHECK: tl.distinct
// CHECK: tl.fixpoint {{.*}}sweeps 7
// CHECK-NOT: tl.reduce
// LOWERED-LABEL: func.func @any_other_reducer
func.func @any_other_reducer(%pairs: tensor<100x2xi32>, %value: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %edge = tl.tuples boolean %pairs : tensor<100x2xi32> -> tensor<1000000x1000000xi1>
  %both = tl.join real %value[i], %value[j] -> [i, j]
      : tensor<1000000xf32>, tensor<1000000xf32> -> tensor<1000000x1000000xf32>
  %any = tl.reduce @any_of %both[i, j] where %edge[j, i] -> [i]
      : tensor<1000000x1000000xf32>, tensor<1000000x1000000xi1> -> tensor<1000000xf32>
  return %any : tensor<1000000xf32>
}

// CHECK-LABEL: func.func @a_dense_mask_stays
// CHECK: tl.reduce @any_of
func.func @a_dense_mask_stays(%edge: tensor<3x3xi1>, %value: tensor<3xf32>) -> tensor<3xf32> {
  %any = tl.reduce @any_of %value[j] where %edge[j, i] -> [i] : tensor<3xf32>, tensor<3x3xi1> -> tensor<3xf32>
  return %any : tensor<3xf32>
}
