// RUN: tl-opt %s --convert-tl-to-stablehlo | %judge | FileCheck %s --implicit-check-not=tl.

// CHECK-LABEL: @real_join_is_a_dot
// CHECK-NEXT: "stablehlo.dot_general"(%arg0, %arg1)
// CHECK-SAME: lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]
// CHECK-SAME: #stablehlo<precision HIGHEST>
// CHECK-NEXT: return
func.func @real_join_is_a_dot(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %terms = tl.join real %a[i, k], %b[k, j] -> [i, k, j] : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x3x4xf32>
  %sum = tl.project real %terms[i, k, j] -> [i, j] : tensor<2x3x4xf32> -> tensor<2x4xf32>
  return %sum : tensor<2x4xf32>
}

// Starting from 0 would hide a row whose scores are all negative.
// CHECK-LABEL: @max_starts_from_minus_infinity
// CHECK: %[[START:.*]] = "stablehlo.constant"() {{.*}}dense<0xFF800000>
// CHECK: "stablehlo.reduce"(%arg0, %[[START]])
func.func @max_starts_from_minus_infinity(%score: tensor<2x3xf32>) -> tensor<2xf32> {
  %best = tl.project max %score[i, j] -> [i] : tensor<2x3xf32> -> tensor<2xf32>
  return %best : tensor<2xf32>
}

// CHECK-LABEL: @tropical_product_builds_no_cube
// CHECK-NOT: 500x500x500
// CHECK: "stablehlo.while"
// CHECK-NOT: 500x500x500
func.func @tropical_product_builds_no_cube(%a: tensor<500x500xf32>) -> tensor<500x500xf32> {
  %two = tl.contract min_plus %a[i, k], %a[k, j] -> [i, j] : tensor<500x500xf32>, tensor<500x500xf32> -> tensor<500x500xf32>
  return %two : tensor<500x500xf32>
}

// CHECK-LABEL: @fixpoint_stays_rolled
// CHECK: "stablehlo.while"
// CHECK: dense<1000> : tensor<i64>
// CHECK: stablehlo.cosine
// CHECK-NOT: stablehlo.cosine
func.func @fixpoint_stays_rolled(%start: tensor<f32>) -> tensor<f32> {
  %last, %settled = tl.fixpoint (%x = %start) sweeps 1000 : tensor<f32> {
    %next = tl.nonlinearity cos %x : tensor<f32>
    tl.yield %next : tensor<f32>
  }
  return %last : tensor<f32>
}

// CHECK-LABEL: @convolution
// CHECK-NOT: stablehlo.gather
// CHECK: "stablehlo.convolution"
// CHECK-SAME: window_strides = array<i64: 2>
func.func @convolution(%x: tensor<4x9x3xf32>, %w: tensor<3x3x5xf32>) -> tensor<4x4x5xf32> {
  %windows = tl.read real [b, x, d, c] from %x[b, x * 2 + d, c] : tensor<4x9x3xf32> -> tensor<4x4x3x3xf32>
  %y = tl.contract real %windows[b, x, d, c], %w[d, c, f] -> [b, x, f] : tensor<4x4x3x3xf32>, tensor<3x3x5xf32> -> tensor<4x4x5xf32>
  return %y : tensor<4x4x5xf32>
}

// CHECK-LABEL: @pooling
// CHECK: "stablehlo.reduce_window"
// CHECK: window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 2, 2>
// CHECK: "stablehlo.reduce_window"
// CHECK: window_dimensions = array<i64: 3, 1>, window_strides = array<i64: 1, 1>
func.func @pooling(%x: tensor<8x8xf32>) -> (tensor<4x4xf32>, tensor<6x8xf32>) {
  %blocks = tl.write max %x[i, j] to [i floordiv 2, j floordiv 2] : tensor<8x8xf32> -> tensor<4x4xf32>
  %windows = tl.read real [i, d, j] from %x[i + d, j] : tensor<8x8xf32> -> tensor<6x3x8xf32>
  %sliding = tl.project max %windows[i, d, j] -> [i, j] : tensor<6x3x8xf32> -> tensor<6x8xf32>
  return %blocks, %sliding : tensor<4x4xf32>, tensor<6x8xf32>
}

// CHECK-LABEL: @a_shift_needs_no_gather
// CHECK-NOT: stablehlo.gather
// CHECK: "stablehlo.pad"
func.func @a_shift_needs_no_gather(%x: tensor<8xf32>) -> tensor<8xf32> {
  %previous = tl.read real [t] from %x[t - 1] : tensor<8xf32> -> tensor<8xf32>
  return %previous : tensor<8xf32>
}

// CHECK-LABEL: @erf_needs_no_other_dialect
// CHECK-NOT: chlo
// CHECK: stablehlo.exponential
func.func @erf_needs_no_other_dialect(%x: tensor<8xf64>) -> tensor<8xf64> {
  %y = tl.nonlinearity erf %x : tensor<8xf64>
  return %y : tensor<8xf64>
}

// CHECK-LABEL: @very_sparse_tuples_are_searched
// CHECK-NOT: 1000000x
// CHECK: "stablehlo.sort"
// CHECK-NOT: 1000000x
func.func @very_sparse_tuples_are_searched(%pairs: tensor<9x2xi32>, %at: tensor<5x2xi32>) -> tensor<5xi1> {
  %edge = tl.tuples boolean %pairs : tensor<9x2xi32> -> tensor<1000000x1000000xi1>
  %found = tl.gather %edge at %at : tensor<1000000x1000000xi1>, tensor<5x2xi32> -> tensor<5xi1>
  return %found : tensor<5xi1>
}
