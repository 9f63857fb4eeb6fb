// RUN: tl-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{but the index 'x' needs at least one device (mesh_c1)}}
module @mesh_c1_zero attributes {tl.mesh = {x = 0}} {}

// -----

// expected-error @+1 {{but a mesh may have at most 65536 devices (mesh_c1)}}
module @mesh_c1_overflow attributes {tl.mesh = {x = 4294967296, y = 4294967296}} {}

// -----

// expected-error @+1 {{but a mesh needs an axis (mesh_c1)}}
module @mesh_c1_empty attributes {tl.mesh = {}} {}

// -----

// expected-error @+1 {{expects a dictionary, not 4 : i64 (mesh_c1)}}
module @mesh_c1_kind attributes {tl.mesh = 4} {}

// -----

module @split_c1_rank attributes {tl.mesh = {x = 2}} {
  // expected-error @+1 {{has a split of 2 axes for tensor<4xf32> (split_c1)}}
  func.func private @f(tensor<4xf32> {tl.split = ["x", ""]})
}

// -----

module @split_c1_results attributes {tl.mesh = {x = 2}} {
  // expected-error @+1 {{needs a split for each result, not [] (split_c1)}}
  %0 = tl.zero real {tl.split = []} : tensor<4xf32>
}

// -----

// expected-error @+1 {{expects a list, not "x" (split_c1)}}
module @split_c1_kind attributes {tl.mesh = {x = 2}, tl.split = {R = "x"}} {}

// -----

// expected-error @+1 {{splits a tensor by 'x', which is not in the module's mesh (split_c2)}}
func.func private @split_c2_no_mesh(tensor<4xf32> {tl.split = ["x"]})

// -----

// expected-error @+1 {{splits two axes of a tensor by one index (split_c2)}}
module @split_c2_twice attributes {tl.mesh = {x = 2}, tl.split = {R = ["x", "x"]}} {}

// -----

// expected-error @+1 {{has 'tl.unpadded = [5]' on tensor<4xf32>, which does not hold that shape (unpadded_c1)}}
func.func private @unpadded_c1(tensor<4xf32> {tl.unpadded = [5]})
