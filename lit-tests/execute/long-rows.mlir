// RUN: %gives-results
// A long row is folded in pieces. Wherever its one odd cell stands, that cell is found.

!square = tensor<301x301xf32>

func.func @main() -> (tensor<f32> {tl.name = "maxima"}, tensor<f32> {tl.name = "minima"}) {
  %two = tl.constant dense<2.0> : tensor<301xf32>
  %diagonal = tl.write real %two[i] to [i, i] : tensor<301xf32> -> !square
  %negated = tl.nonlinearity neg %diagonal : !square

  // CHECK: maxima: 602
  %largest = tl.project max %diagonal[i, j] -> [i] : !square -> tensor<301xf32>
  %maxima = tl.project real %largest[i] -> [] : tensor<301xf32> -> tensor<f32>

  // CHECK: minima: -602
  %least = tl.project min %negated[i, j] -> [i] : !square -> tensor<301xf32>
  %minima = tl.project real %least[i] -> [] : tensor<301xf32> -> tensor<f32>
  return %maxima, %minima : tensor<f32>, tensor<f32>
}
