// RUN: tl-opt %s --split-input-file --verify-diagnostics

func.func @missing_attribute() {
  // expected-error @+1 {{requires attribute 'algebra'}}
  %0 = "tl.zero"() : () -> tensor<2xf32>
  return
}

// -----

func.func @algebra_of_wrong_kind() {
  // expected-error @+1 {{names 7 : i64, which is no built-in algebra or tl.semiring (algebra_c1)}}
  %0 = "tl.zero"() <{algebra = 7}> : () -> tensor<2xf32>
  return
}

// -----

func.func @nested_symbol() {
  // expected-error @+1 {{names @outer::@inner, which is no built-in algebra or tl.semiring (algebra_c1)}}
  %0 = "tl.zero"() <{algebra = @outer::@inner}> : () -> tensor<2xf32>
  return
}

// -----

func.func @index_of_wrong_kind(%x: tensor<2xf32>) {
  // expected-error @+1 {{attribute 'input_indices' failed to satisfy constraint: a list of index names}}
  %0 = "tl.project"(%x) <{algebra = "real", input_indices = [0], result_indices = []}> : (tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @index_that_is_no_text(%x: tensor<2xf32>) {
  // expected-error @+1 {{expects a string in UTF-8, not "\FF"}}
  %0 = tl.project real %x["\FF"] -> [] : tensor<2xf32> -> tensor<f32>
  return
}

// -----

func.func @missing_operand(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected 2 operands, but found 1}}
  %0 = "tl.add"(%x) <{algebra = "real"}> : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @extra_operand(%x: tensor<2xf32>) {
  // expected-error @+1 {{operand group starting at #1 requires 0 or 1 element, but found 2}}
  %0 = "tl.tuples"(%x, %x, %x) <{algebra = "real"}> : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @missing_result() {
  // expected-error @+1 {{requires one result}}
  "tl.zero"() <{algebra = "real"}> : () -> ()
  return
}

// -----

func.func @operand_that_is_no_tensor(%x: i1) {
  // expected-error @+1 {{operand #0 must be ranked tensor of any type values, but got 'i1'}}
  %0 = "tl.not"(%x) : (i1) -> i1
  return
}

// -----

func.func @negative_axis() {
  // expected-error @+1 {{expects a non-negative 64-bit integer, not -1 : i64}}
  %0 = tl.iota along -1 : tensor<2xi32>
  return
}

// -----

func.func @sparse_constant() {
  // expected-error @+1 {{expects a dense tensor of a supported type (tensor_c1)}}
  %0 = tl.constant sparse<[[0]], [1.0]> : tensor<2xf32>
  return
}

// -----

func.func @missing_region(%x: tensor<2xf32>) {
  // expected-error @+1 {{requires one region}}
  %0 = "tl.map"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @region_without_block(%x: tensor<2xf32>) {
  // expected-error @+1 {{region #0 ('body') failed to verify constraint: region with 1 blocks}}
  %0:2 = "tl.fixpoint"(%x) <{algebras = ["real"]}> ({}) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<i1>)
  return
}

// -----

func.func @block_without_ops(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a body that takes (f32) and yields (f32) (map_c2)}}
  %0 = tl.map %x : tensor<2xf32> -> tensor<2xf32> {
  ^bb0(%cell: f32):
  }
  return
}

// -----

func.func @fixpoint_without_states() {
  // expected-error @+1 {{needs a state, and an algebra for each (fixpoint_c1)}}
  "tl.fixpoint"() <{algebras = []}> ({ tl.yield }) : () -> ()
  return
}

// -----

func.func @fixpoint_with_too_few_types(%x: tensor<2xf32>) {
  // expected-error @+1 {{number of operands and types do not match: got 2 operands and 1 types}}
  %0:4 = tl.fixpoint (%a = %x, %b = %x) : tensor<2xf32> {
    tl.yield %a : tensor<2xf32>
  }
  return
}

// -----

func.func @variable_declared_twice(%x: tensor<2xf32>) {
  // expected-error @+1 {{variable 'i' is declared twice}}
  %0 = tl.read real [i, i] from %x[i] : tensor<2xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @unknown_variable(%x: tensor<2xf32>) {
  // expected-error @+1 {{use of undeclared identifier}}
  %0 = tl.read real [i] from %x[j] : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @product_of_variables(%x: tensor<2xf32>) {
  // expected-error @+1 {{non-affine expression: at least one of the multiply operands has to be either a constant or symbolic}}
  %0 = tl.read real [i, j] from %x[i * j] : tensor<2xf32> -> tensor<2x2xf32>
  return
}

// -----

// The user is verified first, and must not trust the definition.
func.func @before_an_empty_reducer(%x: tensor<2xf32>) {
  %0 = tl.reduce @empty %x[i] -> [] : tensor<2xf32> -> tensor<f32>
  return
}

// expected-error @+1 {{region #0 ('identity') failed to verify constraint: region with 1 blocks}}
"tl.reducer"() <{sym_name = "empty"}> ({}, {}, {}, {}) : () -> ()

// -----

func.func @before_an_incomplete_semiring() {
  // expected-error @+1 {{names @incomplete, which is no built-in algebra or tl.semiring (algebra_c1)}}
  %0 = tl.zero @incomplete : tensor<2xf32>
  return
}

// expected-error @+1 {{requires attribute 'element'}}
"tl.semiring"() <{sym_name = "incomplete"}> ({}, {}, {}, {}) : () -> ()
