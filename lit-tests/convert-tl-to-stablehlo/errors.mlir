// RUN: tl-opt %s --lower-tl-to-stablehlo --verify-diagnostics

!cube = tensor<1000000x1000000x1000000xf32>

func.func @too_large(%v: tensor<1000000xf32>) -> !cube {
  // expected-error @+1 {{needs a tensor<1000000x1000000x1000000xf32>, which is larger than any device's memory}}
  %cube = tl.read real [i, j, k] from %v[i] : tensor<1000000xf32> -> !cube
  return %cube : !cube
}
