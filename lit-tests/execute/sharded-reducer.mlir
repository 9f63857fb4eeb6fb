// RUN: %gives-results
// RUN: tl-opt %s --lower-tl-to-stablehlo | grep -F '[{"i"}, {"j"}]'
// A fold of two states over a mesh of two axes, neither of which divides.

module attributes {tl.mesh = {i = 2, j = 3}} {
  tl.reducer @argmax identity {
    %never = arith.constant 0xFF800000 : f32
    %nowhere = arith.constant -1 : i32
    tl.yield %never, %nowhere : f32, i32
  } lift {
  ^bb0(%score: f32, %at: i32):
    tl.yield %score, %at : f32, i32
  } combine {
  ^bb0(%score: f32, %at: i32, %other: f32, %other_at: i32):
    %wins = arith.cmpf ogt, %score, %other : f32
    %best = arith.select %wins, %score, %other : f32
    %best_at = arith.select %wins, %at, %other_at : i32
    tl.yield %best, %best_at : f32, i32
  } finalize {
  ^bb0(%score: f32, %at: i32):
    tl.yield %at : i32
  }

  func.func @main() -> (tensor<3xi32> {tl.name = "at"}) {
    %score = tl.constant dense<[[-1.0, -2.0, -3.0, -4.0], [-9.0, -8.0, -5.0, -7.0], [-4.0, -3.0, -2.0, -1.0]]>
        : tensor<3x4xf32>
    %position = tl.iota along 0 : tensor<4xi32>
    // CHECK: at: 0 2 3
    %at = tl.reduce @argmax %score[i, j], %position[j] -> [i] : tensor<3x4xf32>, tensor<4xi32> -> tensor<3xi32>
    return %at : tensor<3xi32>
  }
}
