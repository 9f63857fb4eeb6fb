// RUN: tl-opt %s --split-input-file --verify-diagnostics

func.func @nonlinearity_c1(%x: tensor<2xi32>) {
  // expected-error @+1 {{applies exp, which is not defined over i32 (nonlinearity_c1)}}
  %0 = tl.nonlinearity exp %x : tensor<2xi32>
  return
}

// -----

func.func @nonlinearity_c2_no_axis(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs an axis of tensor<2xf32> for softmax (nonlinearity_c2)}}
  %0 = tl.nonlinearity softmax %x : tensor<2xf32>
  return
}

// -----

func.func @nonlinearity_c2_range(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs an axis of tensor<2xf32> for lnorm (nonlinearity_c2)}}
  %0 = tl.nonlinearity lnorm %x along 1 : tensor<2xf32>
  return
}

// -----

func.func @nonlinearity_c2_needless_axis(%x: tensor<2xf32>) {
  // expected-error @+1 {{takes no axis for relu (nonlinearity_c2)}}
  %0 = tl.nonlinearity relu %x along 0 : tensor<2xf32>
  return
}

// -----

func.func @not_c1(%x: tensor<2xi32>) {
  // expected-error @+1 {{needs a tensor of i1, not tensor<2xi32> (not_c1)}}
  %0 = tl.not %x : tensor<2xi32>
  return
}

// -----

func.func @arithmetic_c1(%x: tensor<2xi32>) {
  // expected-error @+1 {{applies div, which is not defined over i32 (arithmetic_c1)}}
  %0 = tl.arithmetic div %x, %x : tensor<2xi32>
  return
}

// -----

func.func @compare_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{gives tensor<2xi1>, not tensor<2xf32> (compare_c1)}}
  %0 = tl.compare lt %x, %x : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @compare_c2(%x: tensor<2xcomplex<f32>>) {
  // expected-error @+1 {{cannot compare complex numbers by lt (compare_c2)}}
  %0 = tl.compare lt %x, %x : tensor<2xcomplex<f32>> -> tensor<2xi1>
  return
}

// -----

func.func @select_c1(%holds: tensor<i1>, %x: tensor<2xf32>) {
  // expected-error @+1 {{needs a condition of type tensor<2xi1>, not tensor<i1> (select_c1)}}
  %0 = tl.select %holds, %x, %x : tensor<i1>, tensor<2xf32>
  return
}

// -----

func.func @convert_c1(%x: tensor<2xi32>) {
  // expected-error @+1 {{changes the shape from tensor<2xi32> to tensor<3xf32> (convert_c1)}}
  %0 = tl.convert %x : tensor<2xi32> -> tensor<3xf32>
  return
}

// -----

func.func @iota_c1() {
  // expected-error @+1 {{counts along axis 1, which tensor<2xi32> lacks (iota_c1)}}
  %0 = tl.iota along 1 : tensor<2xi32>
  return
}

// -----

func.func @iota_c2() {
  // expected-error @+1 {{cannot count 129 positions in i8 (iota_c2)}}
  %0 = tl.iota along 0 : tensor<129xi8>
  return
}

// -----

func.func @random_c1(%seed: tensor<i64>) {
  // expected-error @+1 {{needs a seed of type tensor<ui64>, not tensor<i64> (random_c1)}}
  %0 = tl.random %seed : tensor<i64> -> tensor<2xf32>
  return
}

// -----

func.func @random_c2(%seed: tensor<ui64>) {
  // expected-error @+1 {{gives floats, not i32 (random_c2)}}
  %0 = tl.random %seed : tensor<ui64> -> tensor<2xi32>
  return
}

// -----

func.func @reshape_c1(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot arrange tensor<2x3xf32> as tensor<2x2xf32> (reshape_c1)}}
  %0 = tl.reshape %x : tensor<2x3xf32> -> tensor<2x2xf32>
  return
}

// -----

func.func @concat_c1(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs an operand, and an axis of tensor<4xf32> (concat_c1)}}
  %0 = tl.concat %x, %x along 1 : tensor<2xf32>, tensor<2xf32> -> tensor<4xf32>
  return
}

// -----

func.func @concat_c2(%x: tensor<2x2xf32>, %y: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot lay tensor<2x3xf32> in tensor<4x2xf32> along axis 0 (concat_c2)}}
  %0 = tl.concat %x, %y along 0 : tensor<2x2xf32>, tensor<2x3xf32> -> tensor<4x2xf32>
  return
}

// -----

func.func @concat_c3(%x: tensor<2xf32>) {
  // expected-error @+1 {{has 4 positions along axis 0, but gives tensor<3xf32> (concat_c3)}}
  %0 = tl.concat %x, %x along 0 : tensor<2xf32>, tensor<2xf32> -> tensor<3xf32>
  return
}

// -----

func.func @pack_c1(%x: tensor<33xi1>) {
  // expected-error @+1 {{cannot pack tensor<33xi1> as tensor<1xui32> (pack_c1)}}
  %0 = tl.pack %x : tensor<33xi1> -> tensor<1xui32>
  return
}

// -----

func.func @unpack_c1(%x: tensor<ui32>) {
  // expected-error @+1 {{cannot unpack tensor<ui32> as tensor<i1> (unpack_c1)}}
  %0 = tl.unpack %x : tensor<ui32> -> tensor<i1>
  return
}
