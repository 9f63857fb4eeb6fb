// RUN: tl-opt %s --split-input-file --verify-diagnostics

func.func @keyword_c1_form() {
  // expected-error @+1 {{names the unknown form 'sparse' (keyword_c1)}}
  %0 = tl.zero boolean {tl.form = "sparse"} : tensor<2xi1>
  return
}

// -----

// expected-error @+1 {{cannot have the attribute 'tl.target' (attribute_c1)}}
module @attribute_c1_module attributes {tl.target = "cpu"} {}

// -----

// expected-error @+1 {{cannot have the attribute 'tl.version' (attribute_c1)}}
func.func private @attribute_c1_place() attributes {tl.version = 1}

// -----

// expected-error @+1 {{cannot have the attribute 'tl.sparse' on an argument or a result (attribute_c1)}}
func.func private @attribute_c1_port(tensor<2xf32> {tl.sparse})

// -----

// expected-error @+1 {{has format version 2 : i64, but this tl reads versions up to 1 (version_c1)}}
module @version_c1 attributes {tl.version = 2} {}

// -----

// expected-error @+1 {{needs a string for 'tl.objective', not 7 : i64 (name_c1)}}
module @name_c1_objective attributes {tl.objective = 7} {}

// -----

// expected-error @+1 {{needs a string for 'tl.name', not 7 : i64 (name_c1)}}
func.func private @name_c1(tensor<2xf32> {tl.name = 7})

// -----

// expected-error @+1 {{needs 'tl.check' to be a string on a result of type tensor<i1> (check_c1)}}
func.func private @check_c1_type() -> (tensor<2xi1> {tl.check = "must hold"})

// -----

// expected-error @+1 {{needs 'tl.check' to be a string on a result of type tensor<i1> (check_c1)}}
func.func private @check_c1_argument(tensor<i1> {tl.check = "must hold"})

// -----

// expected-error @+1 {{has 'tl.packed = 33 : i64' on tensor<4x1xui32>, which is not that many bits wide (packed_c1)}}
func.func private @packed_c1(tensor<4x1xui32> {tl.packed = 33})
