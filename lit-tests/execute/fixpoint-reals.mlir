// RUN: %gives-results
// When real states stop.

func.func @main() -> (
    tensor<f32> {tl.name = "ten"},
    tensor<f32> {tl.name = "coarse"},
    tensor<f32> {tl.name = "third"},
    tensor<f32> {tl.name = "root"},
    tensor<i1> {tl.check = "converged"},
    tensor<i1> {tl.check = "tolerated"},
    tensor<i1> {tl.check = "counted"},
    tensor<i1> {tl.check = "passed"},
    tensor<i1> {tl.check = "quiet"}) {
  %zero = tl.zero real : tensor<f32>
  %one = tl.one real : tensor<f32>
  %half = tl.constant dense<0.5> : tensor<f32>
  %most = tl.constant dense<0.9> : tensor<f32>

  // CHECK: ten: 9.9999{{[0-9]*}}
  %ten, %converged = tl.fixpoint (%y = %zero) : tensor<f32> {
    %kept = tl.join real %most[], %y[] -> [] : tensor<f32>, tensor<f32> -> tensor<f32>
    %next = tl.add real %one, %kept : tensor<f32>
    tl.yield %next : tensor<f32>
  }

  // 1, 1.5, 1.75, 1.875: the last step is less than a tenth.
  // CHECK: coarse: 1.875
  %coarse, %tolerated = tl.fixpoint (%y = %zero) tolerance 0.1 : tensor<f32> {
    %kept = tl.join real %half[], %y[] -> [] : tensor<f32>, tensor<f32> -> tensor<f32>
    %next = tl.add real %one, %kept : tensor<f32>
    tl.yield %next : tensor<f32>
  }

  // CHECK: third: 3
  %third, %counted = tl.fixpoint (%y = %zero) sweeps 3 : tensor<f32> {
    %next = tl.add real %one, %y : tensor<f32>
    tl.yield %next : tensor<f32>
  }

  // y = 1 + 1 / y passes through inf on its way to the golden ratio.
  // CHECK: root: 1.61803{{[0-9]*}}
  %root, %passed = tl.fixpoint (%y = %zero) : tensor<f32> {
    %inverse = tl.nonlinearity reciprocal %y : tensor<f32>
    %next = tl.add real %one, %inverse : tensor<f32>
    tl.yield %next : tensor<f32>
  }

  // A large cell beside it makes the flicker of a small one quiet.
  %start = tl.constant dense<[1.0e+09, 1.0]> : tensor<2xf32>
  %signs = tl.constant dense<[1.0, -1.0]> : tensor<2xf32>
  %flicker, %quiet = tl.fixpoint (%y = %start) : tensor<2xf32> {
    %next = tl.join real %signs[i], %y[i] -> [i] : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
    tl.yield %next : tensor<2xf32>
  }

  return %ten, %coarse, %third, %root, %converged, %tolerated, %counted, %passed, %quiet
      : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>
}
