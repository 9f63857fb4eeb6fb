// RUN: tl-opt %s --split-input-file --verify-diagnostics

func.func @one_c1() {
  // expected-error @+1 {{computes in the fold max, which has no one (one_c1)}}
  %0 = tl.one max : tensor<2xf32>
  return
}

// -----

func.func @join_c1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{drops index 'j'; only a projection may (join_c1)}}
  %0 = tl.join real %x[i, j] -> [i] : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @join_c2(%x: tensor<2xf32>) {
  // expected-error @+1 {{result index 'j' is not an index of an operand (join_c2)}}
  %0 = tl.join real %x[i] -> [i, j] : tensor<2xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @join_c3_element(%x: tensor<2xf32>, %y: tensor<2xi32>) {
  // expected-error @+1 {{multiplies i32 into f32; convert it first (join_c3)}}
  %0 = tl.join real %x[i], %y[i] -> [i] : tensor<2xf32>, tensor<2xi32> -> tensor<2xf32>
  return
}

// -----

func.func @join_c3_no_operand() {
  // expected-error @+1 {{needs an operand (join_c3)}}
  %0 = "tl.join"() <{algebra = "real", input_indices = [], result_indices = []}> : () -> tensor<f32>
  return
}

// -----

func.func @join_c4_two_values(%x: tensor<2xf32>) {
  // expected-error @+1 {{in the fold max needs exactly one operand that is not a mask (join_c4)}}
  %0 = tl.join max %x[i], %x[i] -> [i] : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @join_c4_only_masks(%x: tensor<2xi1>) {
  // expected-error @+1 {{in the fold min needs exactly one operand that is not a mask (join_c4)}}
  %0 = tl.join min %x[i] -> [i] : tensor<2xi1> -> tensor<2xi1>
  return
}

// -----

func.func @project_c1(%x: tensor<2xi1>) {
  // expected-error @+1 {{changes the element type from i1 to f32 (project_c1)}}
  %0 = tl.project real %x[i] -> [] : tensor<2xi1> -> tensor<f32>
  return
}

// -----

func.func @project_c2(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{result index 'k' is not an index of an operand (project_c2)}}
  %0 = tl.project max_plus %x[i, j] -> [k] : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @contract_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{result index 'k' is not an index of an operand (contract_c1)}}
  %0 = tl.contract real %x[i], %x[j] -> [k] : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @read_c1(%x: tensor<2xi32>) {
  // expected-error @+1 {{changes the element type from i32 to f32 (read_c1)}}
  %0 = tl.read real [i] from %x[i] : tensor<2xi32> -> tensor<2xf32>
  return
}

// -----

func.func @read_c2(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs 1 variables and 2 subscripts (read_c2)}}
  %0 = tl.read real [i] from %x[i] : tensor<2x3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @write_c1(%x: tensor<2xi32>) {
  // expected-error @+1 {{changes the element type from i32 to f32 (write_c1)}}
  %0 = tl.write real %x[i] to [i] : tensor<2xi32> -> tensor<2xf32>
  return
}

// -----

func.func @write_c2(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs 1 variables and 2 subscripts (write_c2)}}
  %0 = tl.write real %x[i] to [i] : tensor<2xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @tuples_c1_columns(%rows: tensor<2x3xi32>) {
  // expected-error @+1 {{needs coordinates of type tensor<2x2xi32>, not tensor<2x3xi32> (tuples_c1)}}
  %0 = tl.tuples boolean %rows : tensor<2x3xi32> -> tensor<4x4xi1>
  return
}

// -----

func.func @tuples_c1_element(%rows: tensor<2x2xi64>) {
  // expected-error @+1 {{needs coordinates of type tensor<2x2xi32>, not tensor<2x2xi64> (tuples_c1)}}
  %0 = tl.tuples boolean %rows : tensor<2x2xi64> -> tensor<4x4xi1>
  return
}

// -----

func.func @tuples_c2(%rows: tensor<2x1xi32>, %values: tensor<3xf32>) {
  // expected-error @+1 {{needs values of type tensor<2xf32>, not tensor<3xf32> (tuples_c2)}}
  %0 = tl.tuples real %rows, %values : tensor<2x1xi32>, tensor<3xf32> -> tensor<2xf32>
  return
}

// -----

func.func @tuples_c3(%rows: tensor<2x1xi32>) {
  // expected-error @+1 {{needs values, since the fold max has no one (tuples_c3)}}
  %0 = tl.tuples max %rows : tensor<2x1xi32> -> tensor<2xf32>
  return
}

// -----

func.func @closure_c1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs square matrices, not tensor<2x3xf32> (closure_c1)}}
  %0:2 = tl.closure min_plus %x : tensor<2x3xf32>, tensor<i1>
  return
}

// -----

func.func @closure_c2(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{needs a distributive and idempotent semiring, not counting (closure_c2)}}
  %0:2 = tl.closure counting %x : tensor<2x2xf32>, tensor<i1>
  return
}

// -----

func.func @closure_c3(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{gives its flag as tensor<i1>, not tensor<2xi1> (closure_c3)}}
  %0:2 = tl.closure min_plus %x : tensor<2x2xf32>, tensor<2xi1>
  return
}
