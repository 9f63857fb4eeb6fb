// RUN: %gives-results
// 1 + 2^-12 survives a product, which it would not in the short floats of a matrix unit.

func.func @main() -> (
    tensor<2x2xf64> {tl.name = "exact"}) {
  %m = tl.constant dense<1.000244140625> : tensor<2x2xf32>
  %identity = tl.constant dense<[[1.0, 0.0], [0.0, 1.0]]> : tensor<2x2xf32>
  %product = tl.contract real %m[i, k], %identity[k, j] -> [i, j] : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
  // CHECK: exact: 1.000244140625 1.000244140625 1.000244140625 1.000244140625
  %exact = tl.convert %product : tensor<2x2xf32> -> tensor<2x2xf64>

  return %exact : tensor<2x2xf64>
}
