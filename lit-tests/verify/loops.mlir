// RUN: tl-opt %s -split-input-file -verify-diagnostics

func.func @propagate_c1(%start: tensor<4xi1>, %edges: tensor<9x3xi32>) {
  // expected-error @+1 {{needs a vector and pairs of i32, not tensor<4xi1> and tensor<9x3xi32> (propagate_c1)}}
  %0:2 = tl.propagate boolean %start along %edges : tensor<4xi1>, tensor<9x3xi32> -> tensor<i1>
  return
}

// -----

func.func @propagate_c2(%start: tensor<4xf32>, %edges: tensor<9x2xi32>, %km: tensor<8xf32>) {
  // expected-error @+1 {{needs weights of type tensor<9xf32>, not tensor<8xf32> (propagate_c2)}}
  %0:2 = tl.propagate min_plus %start along %edges, %km : tensor<4xf32>, tensor<9x2xi32>, tensor<8xf32> -> tensor<i1>
  return
}

// -----

func.func @propagate_c3(%start: tensor<4xf32>, %edges: tensor<9x2xi32>) {
  // expected-error @+1 {{needs a distributive and idempotent semiring, not counting (propagate_c3)}}
  %0:2 = tl.propagate counting %start along %edges : tensor<4xf32>, tensor<9x2xi32> -> tensor<i1>
  return
}

// -----

func.func @propagate_c4(%start: tensor<4xi1>, %edges: tensor<9x2xi32>) {
  // expected-error @+1 {{gives its flag as tensor<i1>, not tensor<4xi1> (propagate_c4)}}
  %0:2 = tl.propagate boolean %start along %edges : tensor<4xi1>, tensor<9x2xi32> -> tensor<4xi1>
  return
}

// -----

func.func @scan_c1(%first: tensor<f32>) {
  // expected-error @+1 {{cannot carry 2 of 1 operands (scan_c1)}}
  %0 = tl.scan carrying 2 of %first : tensor<f32> -> tensor<8xf32> {
  ^bb0(%before: tensor<f32>):
    tl.yield %before, %before : tensor<f32>, tensor<f32>
  }
  return
}

// -----

func.func @scan_c2(%first: tensor<f32>, %terms: tensor<7xf32>) {
  // expected-error @+1 {{needs a result, and as many rows in each as in each operand that is not carried (scan_c2)}}
  %0 = tl.scan carrying 1 of %first, %terms : tensor<f32>, tensor<7xf32> -> tensor<8xf32> {
  ^bb0(%before: tensor<f32>, %term: tensor<f32>):
    tl.yield %term, %before : tensor<f32>, tensor<f32>
  }
  return
}

// -----

func.func @scan_c3(%first: tensor<f32>) {
  // expected-error @+1 {{needs a body that takes (tensor<f32>) and yields (tensor<f32>, tensor<2xf32>) (scan_c3)}}
  %0 = tl.scan carrying 1 of %first : tensor<f32> -> tensor<8x2xf32> {
  ^bb0(%before: tensor<f32>):
    tl.yield %before, %before : tensor<f32>, tensor<f32>
  }
  return
}

// -----

func.func @scan_c4(%first: tensor<f32>, %terms: tensor<8xf32>) {
  // expected-error @+1 {{needs (tensor<f32>) or nothing after its rows (scan_c4)}}
  %0 = tl.scan carrying 1 of %first, %terms : tensor<f32>, tensor<8xf32> -> tensor<8xf32> {
  ^bb0(%before: tensor<f32>, %term: tensor<f32>):
    tl.yield %term : tensor<f32>
  }
  return
}

// -----

func.func @when_c1(%each: tensor<4xi1>) {
  // expected-error @+1 {{needs a tensor<i1> as its condition, not tensor<4xi1> (when_c1)}}
  %0 = tl.when boolean %each : tensor<4xi1> -> tensor<4xi1> {
    tl.yield %each : tensor<4xi1>
  }
  return
}

// -----

func.func @when_c2(%flag: tensor<i1>) {
  // expected-error @+1 {{needs a body that takes nothing and yields tensor<4xi1> (when_c2)}}
  %0 = tl.when boolean %flag : tensor<i1> -> tensor<4xi1> {
    tl.yield %flag : tensor<i1>
  }
  return
}

// -----
func.func @match_c1(%keys: tensor<4xi64>) {
  // expected-error @+1 {{needs two vectors of i32, and a bound below 2147483647 (match_c1)}}
  %0 = tl.match real %keys, %keys below 4 : tensor<4xi64>, tensor<4xi64> -> tensor<4xi64> {
  ^bb0(%i: tensor<8x1xi32>, %j: tensor<8x1xi32>):
    tl.yield %keys : tensor<4xi64>
  }
  return
}

// -----
func.func @match_c2(%keys: tensor<4xi32>) {
  // expected-error @+1 {{needs a body that takes two columns of 1 to 65536 i32 and yields tensor<4xi32> (match_c2)}}
  %0 = tl.match real %keys, %keys below 4 : tensor<4xi32>, tensor<4xi32> -> tensor<4xi32> {
  ^bb0(%i: tensor<8x1xi32>, %j: tensor<9x1xi32>):
    tl.yield %keys : tensor<4xi32>
  }
  return
}
