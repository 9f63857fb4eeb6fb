// RUN: tl-opt %s --tl-differentiate='function=main' --lower-tl-to-stablehlo | FileCheck %s --implicit-check-not=scatter

// The layer, the gradient by its image, and that by its kernel.
// CHECK-COUNT-3: "stablehlo.convolution"
func.func @main(%image: tensor<8x21xf32>, %kernel: tensor<4x3xf32>) -> tensor<8x4x10xf32> {
  %windows = tl.read real [d0, d1, d2] from %image[d0, d1 * 2 + d2] : tensor<8x21xf32> -> tensor<8x10x3xf32>
  %features = tl.contract real %windows[b, x, dx], %kernel[f, dx] -> [b, f, x]
      : tensor<8x10x3xf32>, tensor<4x3xf32> -> tensor<8x4x10xf32>
  return %features : tensor<8x4x10xf32>
}
