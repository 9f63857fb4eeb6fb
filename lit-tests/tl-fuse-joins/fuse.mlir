// RUN: tl-opt %s --tl-fuse-joins | FileCheck %s --implicit-check-not=tl.join --implicit-check-not=tl.project

// CHECK-LABEL: @projection_takes_in_its_join
// CHECK-NEXT: tl.contract real %arg0[a, b], %arg1[b, c] -> [a, c] :
// CHECK-NEXT: return
func.func @projection_takes_in_its_join(%x: tensor<2x3xf32>, %y: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %terms = tl.join real %x[i, k], %y[k, j] -> [i, k, j] : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x3x4xf32>
  %sum = tl.project real %terms[a, b, c] -> [a, c] : tensor<2x3x4xf32> -> tensor<2x4xf32>
  return %sum : tensor<2x4xf32>
}

// CHECK-LABEL: @each_projection_of_a_shared_join
// CHECK-NEXT: tl.contract real %arg0[i], %arg0[j] -> [i] fold max
// CHECK-NEXT: tl.contract real %arg0[i], %arg0[j] -> [j] :
// CHECK-NEXT: return
func.func @each_projection_of_a_shared_join(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %terms = tl.join real %x[i], %x[j] -> [i, j] : tensor<3xf32>, tensor<3xf32> -> tensor<3x3xf32>
  %best = tl.project max %terms[i, j] -> [i] : tensor<3x3xf32> -> tensor<3xf32>
  %sum = tl.project real %terms[i, j] -> [j] : tensor<3x3xf32> -> tensor<3xf32>
  return %best, %sum : tensor<3xf32>, tensor<3xf32>
}

// The inner sum's `k` is not the outer one's.
// CHECK-LABEL: @nested_sums_keep_their_indices_apart
// CHECK-NEXT: tl.contract real %arg0[k, k1], %arg1[k] -> [] :
func.func @nested_sums_keep_their_indices_apart(%m: tensor<2x3xf32>, %v: tensor<2xf32>) -> tensor<f32> {
  %rows = tl.project real %m[i, k] -> [i] : tensor<2x3xf32> -> tensor<2xf32>
  %terms = tl.join real %rows[k], %v[k] -> [k] : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  %sum = tl.project real %terms[k] -> [] : tensor<2xf32> -> tensor<f32>
  return %sum : tensor<f32>
}

// CHECK-LABEL: @a_maximum_of_sums_is_two_folds
// CHECK-NEXT: %[[ROWS:.*]] = tl.contract real %arg0[i, k] -> [i]
// CHECK-NEXT: tl.contract max %[[ROWS]][i] -> []
func.func @a_maximum_of_sums_is_two_folds(%m: tensor<2x3xf32>) -> tensor<f32> {
  %rows = tl.project real %m[i, k] -> [i] : tensor<2x3xf32> -> tensor<2xf32>
  %best = tl.project max %rows[i] -> [] : tensor<2xf32> -> tensor<f32>
  return %best : tensor<f32>
}
