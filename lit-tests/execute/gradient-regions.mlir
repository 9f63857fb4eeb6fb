// RUN: %gives-results
// A user's reducer, semiring and map, each differentiated through its regions.

tl.reducer @mean identity {
  %zero = arith.constant 0.0 : f32
  tl.yield %zero, %zero : f32, f32
} lift {
^bb0(%x: f32):
  %one = arith.constant 1.0 : f32
  tl.yield %x, %one : f32, f32
} combine {
^bb0(%sum: f32, %count: f32, %other_sum: f32, %other_count: f32):
  %0 = arith.addf %sum, %other_sum : f32
  %1 = arith.addf %count, %other_count : f32
  tl.yield %0, %1 : f32, f32
} finalize {
^bb0(%sum: f32, %count: f32):
  %mean = arith.divf %sum, %count : f32
  tl.yield %mean : f32
}

// The chance that either of two independent events happens, and that both do.
tl.semiring @chance : f32 laws [commutative] zero {
  %zero = arith.constant 0.0 : f32
  tl.yield %zero : f32
} one {
  %one = arith.constant 1.0 : f32
  tl.yield %one : f32
} add {
^bb0(%a: f32, %b: f32):
  %sum = arith.addf %a, %b : f32
  %both = arith.mulf %a, %b : f32
  %either = arith.subf %sum, %both : f32
  tl.yield %either : f32
} multiply {
^bb0(%a: f32, %b: f32):
  %both = arith.mulf %a, %b : f32
  tl.yield %both : f32
}

func.func @main() -> (
    tensor<3xf32> {tl.name = "mean"}, tensor<3xf32> {tl.name = "dot"}, tensor<3xf32> {tl.name = "scatter"},
    tensor<3xf32> {tl.name = "map"}) {
  %p = tl.constant dense<[0.5, 0.25, 0.75]> : tensor<3xf32>
  %edge = tl.constant dense<[[true, false, true], [false, false, true], [true, false, false]]> : tensor<3x3xi1>
  %rows = tl.constant dense<[[2], [0], [2]]> : tensor<3x1xi32>
  %one = tl.one real : tensor<f32>
  %ones = tl.one real : tensor<3xf32>
  // Node 1 has no neighbour, and its mean is NaN.
  // CHECK: mean: 1 0.5 0.5
  // Of 1 - (1 - a^2) (1 - b^2) (1 - c^2), the slope in a is 2 a (1 - b^2) (1 - c^2).
  // CHECK: dot: 0.41015625 0.1640625 1.0546875
  // CHECK: scatter: 0.25 1 0.5
  // The remainder of 2 by x has the slope -trunc(2 / x), and the maximum of x and x has 1.
  // CHECK: map: -3 -7 -1
  %r:9 = tl.gradient by %p, %p, %p, %p seeded %ones, %one, %ones, %ones
      : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<f32>, tensor<3xf32>, tensor<3xf32>
      -> tensor<3xf32>, tensor<f32>, tensor<3xf32>, tensor<3xf32>,
         tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<i1> {
  ^bb0(%a: tensor<3xf32>, %b: tensor<3xf32>, %c: tensor<3xf32>, %d: tensor<3xf32>):
    %mean = tl.reduce @mean %a[j] where %edge[j, i] -> [i] : tensor<3xf32>, tensor<3x3xi1> -> tensor<3xf32>
    %dot = tl.contract @chance %b[i], %b[i] -> [] : tensor<3xf32>, tensor<3xf32> -> tensor<f32>
    %scatter = tl.scatter @chance %c at %rows : tensor<3xf32>, tensor<3x1xi32> -> tensor<3xf32>
    %map = tl.map %d : tensor<3xf32> -> tensor<3xf32> {
    ^bb0(%x: f32):
      %two = arith.constant 2.0 : f32
      %rest = arith.remf %two, %x : f32
      %same = arith.maxnumf %x, %x : f32
      %sum = arith.addf %rest, %same : f32
      tl.yield %sum : f32
    }
    tl.yield %mean, %dot, %scatter, %map : tensor<3xf32>, tensor<f32>, tensor<3xf32>, tensor<3xf32>
  }
  return %r#4, %r#5, %r#6, %r#7 : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}
