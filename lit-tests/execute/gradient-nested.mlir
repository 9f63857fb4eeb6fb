// RUN: %gives-results
// x = w + x / 4 settles at 4 w / 3. Its cube has the derivatives 64 w^2 / 9 and 128 w / 9, here at w = 3.

func.func @cube(%w: tensor<f64>) -> tensor<f64> {
  %quarter = tl.constant dense<0.25> : tensor<f64>
  %four = tl.constant dense<4.0> : tensor<f64>
  %x, %settled = tl.fixpoint (%old = %four) : tensor<f64> {
    %part = tl.contract real %old[], %quarter[] -> [] : tensor<f64>, tensor<f64> -> tensor<f64>
    %new = tl.add real %w, %part : tensor<f64>
    tl.yield %new : tensor<f64>
  }
  %cube = tl.contract real %x[], %x[], %x[] -> [] : tensor<f64>, tensor<f64>, tensor<f64> -> tensor<f64>
  return %cube : tensor<f64>
}

func.func @main() -> (tensor<f32> {tl.name = "first"}, tensor<f32> {tl.name = "second"}) {
  %three = tl.constant dense<3.0> : tensor<f64>
  %one = tl.one real : tensor<f64>
  %outer:3 = tl.gradient by %three seeded %one : tensor<f64>, tensor<f64> -> tensor<f64>, tensor<f64>, tensor<i1> {
  ^bb0(%u: tensor<f64>):
    %inner:3 = tl.gradient by %u seeded %one : tensor<f64>, tensor<f64> -> tensor<f64>, tensor<f64>, tensor<i1> {
    ^bb0(%v: tensor<f64>):
      %y = func.call @cube(%v) : (tensor<f64>) -> tensor<f64>
      tl.yield %y : tensor<f64>
    }
    tl.yield %inner#1 : tensor<f64>
  }
  // CHECK: first: 64
  %first = tl.convert %outer#0 : tensor<f64> -> tensor<f32>
  // CHECK: second: 42.666668
  %second = tl.convert %outer#1 : tensor<f64> -> tensor<f32>
  return %first, %second : tensor<f32>, tensor<f32>
}
