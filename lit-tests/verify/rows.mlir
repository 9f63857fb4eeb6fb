// RUN: tl-opt %s --split-input-file --verify-diagnostics

func.func @gather_c1(%x: tensor<2x3xf32>, %at: tensor<5x1xi32>) {
  // expected-error @+1 {{cannot take tensor<5x2xf32> from tensor<2x3xf32> at tensor<5x1xi32> (gather_c1)}}
  %0 = tl.gather %x at %at : tensor<2x3xf32>, tensor<5x1xi32> -> tensor<5x2xf32>
  return
}

// -----

func.func @gather_c2(%x: tensor<0xf32>, %at: tensor<5x1xi32>) {
  // expected-error @+1 {{cannot take rows along an empty axis (gather_c2)}}
  %0 = tl.gather %x at %at : tensor<0xf32>, tensor<5x1xi32> -> tensor<5xf32>
  return
}

// -----

func.func @scatter_c1(%x: tensor<2xf32>, %at: tensor<5x1xi32>) {
  // expected-error @+1 {{cannot add tensor<2xf32> into tensor<3xf32> at tensor<5x1xi32> (scatter_c1)}}
  %0 = tl.scatter real %x at %at : tensor<2xf32>, tensor<5x1xi32> -> tensor<3xf32>
  return
}

// -----

func.func @distinct_c1(%rows: tensor<5x0xi32>) {
  // expected-error @+1 {{needs a matrix of i32 with a column, not tensor<5x0xi32> (distinct_c1)}}
  %0 = tl.distinct %rows : tensor<5x0xi32>
  return
}
