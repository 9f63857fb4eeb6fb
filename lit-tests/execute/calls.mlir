// RUN: %gives-results
// A function is called twice, once from a loop.

func.func private @square(%x: tensor<2xi32>) -> tensor<2xi32> {
  %square = tl.nonlinearity square %x : tensor<2xi32>
  return %square : tensor<2xi32>
}

func.func @main() -> (
    tensor<2xi32> {tl.name = "squared"},
    tensor<2xi32> {tl.name = "sixteenth"}) {
  %x = tl.constant dense<[1, 2]> : tensor<2xi32>
  // CHECK: squared: 1 4
  %squared = func.call @square(%x) : (tensor<2xi32>) -> tensor<2xi32>
  // CHECK: sixteenth: 1 65536
  %sixteenth, %swept = tl.fixpoint (%y = %squared) sweeps 3 : tensor<2xi32> {
    %next = func.call @square(%y) : (tensor<2xi32>) -> tensor<2xi32>
    tl.yield %next : tensor<2xi32>
  }

  return %squared, %sixteenth : tensor<2xi32>, tensor<2xi32>
}
