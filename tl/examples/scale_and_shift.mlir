module attributes {tl.version = 1} {
  func.func @main(%x: tensor<3xf32> {tl.name = "X"}) -> (tensor<3xf32> {tl.name = "Y"}) {
    %negated = tl.nonlinearity neg %x : tensor<3xf32>
    %y = "application.scale_and_shift"(%negated) {bias = 0.75 : f32} : (tensor<3xf32>) -> tensor<3xf32>
    return %y : tensor<3xf32>
  }
}
