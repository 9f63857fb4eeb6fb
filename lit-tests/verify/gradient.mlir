// RUN: tl-opt %s -split-input-file -verify-diagnostics

func.func @gradient_c1_count(%w: tensor<f32>) {
  // expected-error @+1 {{needs a variable and a cotangent (gradient_c1)}}
  %0:3 = "tl.gradient"(%w) <{variable_count = 2}> ({
  ^bb0(%v: tensor<f32>):
    tl.yield %v : tensor<f32>
  }) : (tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<i1>)
  return
}

// -----

func.func @gradient_c1(%w: tensor<i32>) {
  // expected-error @+1 {{needs tensors of floats, not tensor<i32> (gradient_c1)}}
  %0:3 = tl.gradient by %w seeded %w : tensor<i32>, tensor<i32> -> tensor<i32>, tensor<i32>, tensor<i1> {
  ^bb0(%v: tensor<i32>):
    tl.yield %v : tensor<i32>
  }
  return
}

// -----

func.func @gradient_c2(%w: tensor<3xf32>, %one: tensor<f32>) {
  // expected-error @+1 {{needs a body that takes (tensor<3xf32>) and first yields (tensor<f32>) (gradient_c2)}}
  %0:3 = tl.gradient by %w seeded %one : tensor<3xf32>, tensor<f32> -> tensor<3xf32>, tensor<3xf32>, tensor<i1> {
  ^bb0(%v: tensor<3xf32>):
    tl.yield %v : tensor<3xf32>
  }
  return
}

// -----

func.func @gradient_c3(%w: tensor<f32>) {
  // expected-error @+1 {{needs the results (tensor<f32>, tensor<f32>, tensor<i1>) (gradient_c3)}}
  %0:2 = tl.gradient by %w seeded %w : tensor<f32>, tensor<f32> -> tensor<f32>, tensor<f32> {
  ^bb0(%v: tensor<f32>):
    tl.yield %v : tensor<f32>
  }
  return
}
