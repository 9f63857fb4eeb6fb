// The ops whose portable form depends on the version, and constants of each kind of storage.
func.func @main(%x: tensor<4x4xf32>, %at: tensor<3x1xi32>, %to: tensor<3x2xi32>, %values: tensor<3xf32>)
    -> (tensor<3x4xf32>, tensor<4x4xf32>, tensor<10xi1>, tensor<3xi1>, tensor<9xi1>, tensor<2xcomplex<f64>>,
        tensor<2xbf16>, tensor<0xui8>) {
  %exp = "stablehlo.exponential"(%x) : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %tanh = "stablehlo.tanh"(%exp) : (tensor<4x4xf32>) -> tensor<4x4xf32>
  %dot = "stablehlo.dot_general"(%tanh, %x) <{
    dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
  }> : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %rows = "stablehlo.gather"(%dot, %at) <{
    dimension_numbers =
      #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
    slice_sizes = array<i64: 1, 4>, indices_are_sorted = true
  }> : (tensor<4x4xf32>, tensor<3x1xi32>) -> tensor<3x4xf32>
  %scattered = tl.tuples real %to, %values : tensor<3x2xi32>, tensor<3xf32> -> tensor<4x4xf32>
  %bits = "stablehlo.constant"() {
    value = dense<[true, false, false, true, true, false, false, false, false, true]> : tensor<10xi1>
  } : () -> tensor<10xi1>
  %few = "stablehlo.constant"() {value = dense<[true, false, false]> : tensor<3xi1>} : () -> tensor<3xi1>
  %true = "stablehlo.constant"() {value = dense<true> : tensor<9xi1>} : () -> tensor<9xi1>
  %complex = "stablehlo.constant"() {value = dense<(1.5, -2.0)> : tensor<2xcomplex<f64>>} : () -> tensor<2xcomplex<f64>>
  %short = "stablehlo.constant"() {value = dense<[0.5, -3.0]> : tensor<2xbf16>} : () -> tensor<2xbf16>
  %none = "stablehlo.constant"() {value = dense<> : tensor<0xui8>} : () -> tensor<0xui8>
  return %rows, %scattered, %bits, %few, %true, %complex, %short, %none : tensor<3x4xf32>, tensor<4x4xf32>,
    tensor<10xi1>, tensor<3xi1>, tensor<9xi1>, tensor<2xcomplex<f64>>, tensor<2xbf16>, tensor<0xui8>
}
