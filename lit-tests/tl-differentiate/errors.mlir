// RUN: tl-opt %s -split-input-file -verify-diagnostics --tl-differentiate

func.func @foreign(%w: tensor<f32>) -> tensor<f32> {
  %0:3 = tl.gradient by %w seeded %w : tensor<f32>, tensor<f32> -> tensor<f32>, tensor<f32>, tensor<i1> {
  ^bb0(%v: tensor<f32>):
    // expected-error @+1 {{the gradient passes through 'math.exp', which has no known derivative}}
    %y = math.exp %v : tensor<f32>
    tl.yield %y : tensor<f32>
  }
  return %0#1 : tensor<f32>
}

// -----

// A foreign op is no obstacle if only a value without a cotangent comes from it.
func.func @beside(%w: tensor<f32>) -> tensor<f32> {
  %0:4 = tl.gradient by %w seeded %w : tensor<f32>, tensor<f32> -> tensor<f32>, tensor<f32>, tensor<f32>, tensor<i1> {
  ^bb0(%v: tensor<f32>):
    %y = math.exp %v : tensor<f32>
    tl.yield %v, %y : tensor<f32>, tensor<f32>
  }
  return %0#2 : tensor<f32>
}

// -----

func.func @again(%x: tensor<f32>) -> tensor<f32> {
  %y = func.call @again(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

func.func @recursive(%w: tensor<f32>) -> tensor<f32> {
  %0:3 = tl.gradient by %w seeded %w : tensor<f32>, tensor<f32> -> tensor<f32>, tensor<f32>, tensor<i1> {
  ^bb0(%v: tensor<f32>):
    // expected-error @+1 {{a gradient cannot pass through a function that calls itself}}
    %y = func.call @again(%v) : (tensor<f32>) -> tensor<f32>
    tl.yield %y : tensor<f32>
  }
  return %0#1 : tensor<f32>
}
