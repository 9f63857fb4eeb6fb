// RUN: %gives-results
// One split tensor is shifted alike in two algebras, and each shift brings in its own zero.

module attributes {tl.mesh = {k = 2}} {
  func.func @main() -> (tensor<6xf32> {tl.name = "real"}, tensor<6xf32> {tl.name = "tropical"}) {
    %x = tl.constant {tl.split = [["k"]]} dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
    // CHECK: real: 0 1 2 3 4 0
    %real = tl.read real [t] from %x[t - 1] : tensor<4xf32> -> tensor<6xf32>
    // CHECK: tropical: inf 1 2 3 4 inf
    %tropical = tl.read min_plus [t] from %x[t - 1] : tensor<4xf32> -> tensor<6xf32>
    return %real, %tropical : tensor<6xf32>, tensor<6xf32>
  }
}
