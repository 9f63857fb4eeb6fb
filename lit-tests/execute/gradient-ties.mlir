// RUN: %gives-results
// Ties share evenly, and what stands for an absent fact passes nothing back.

func.func @main() -> (
    tensor<3xf32> {tl.name = "max"}, tensor<3xf32> {tl.name = "min"}, tensor<3x2xf32> {tl.name = "log"},
    tensor<2xf32> {tl.name = "guarded"}, tensor<3xf32> {tl.name = "product"}, tensor<2xf32> {tl.name = "masked"}) {
  %high = tl.constant dense<[2.0, 7.0, 7.0]> : tensor<3xf32>
  %low = tl.constant dense<[9.0, 7.0, 7.0]> : tensor<3xf32>
  %logs = tl.constant dense<[[0xFF800000, 0xFF800000], [1000.0, 1000.0], [0x7F800000, 0.0]]> : tensor<3x2xf32>
  %values = tl.constant dense<[-3.0, -1.0]> : tensor<2xf32>
  %factors = tl.constant dense<[2.0, 0.0, 5.0]> : tensor<3xf32>
  %divisors = tl.constant dense<[0.0, 2.0]> : tensor<2xf32>
  %pairs = tl.constant dense<[[0, 0], [1, 2]]> : tensor<2x2xi32>
  %group = tl.tuples boolean %pairs : tensor<2x2xi32> -> tensor<2x3xi1>
  %one = tl.one real : tensor<f32>
  %two = tl.one real : tensor<2xf32>
  %ones = tl.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  // CHECK: max: 0 0.5 0.5
  // CHECK: min: 0 0.5 0.5
  // CHECK: log: 0 0 1 1 3 0
  // CHECK: guarded: 1 3
  // CHECK: product: 0 10 0
  // CHECK: masked: 0 -0.25
  %r:13 = tl.gradient by %high, %low, %logs, %values, %factors, %divisors seeded %one, %one, %ones, %ones, %one, %two
      : tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<2xf32>, tensor<3xf32>, tensor<2xf32>,
        tensor<f32>, tensor<f32>, tensor<3xf32>, tensor<3xf32>, tensor<f32>, tensor<2xf32>
      -> tensor<f32>, tensor<f32>, tensor<3xf32>, tensor<3xf32>, tensor<f32>, tensor<2xf32>,
        tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<2xf32>, tensor<3xf32>, tensor<2xf32>, tensor<i1> {
  ^bb0(%a: tensor<3xf32>, %b: tensor<3xf32>, %c: tensor<3x2xf32>, %d: tensor<2xf32>, %e: tensor<3xf32>, %f: tensor<2xf32>):
    %max = tl.project max %a[i] -> [] : tensor<3xf32> -> tensor<f32>
    %min = tl.project min %b[i] -> [] : tensor<3xf32> -> tensor<f32>
    %log = tl.project log %c[i, j] -> [i] : tensor<3x2xf32> -> tensor<3xf32>
    %guarded = tl.contract max %d[j], %group[j, i] -> [i] : tensor<2xf32>, tensor<2x3xi1> -> tensor<3xf32>
    %product = tl.project product %e[i] -> [] : tensor<3xf32> -> tensor<f32>
    %none = tl.zero real : tensor<2xf32>
    %positive = tl.compare gt %f, %none : tensor<2xf32> -> tensor<2xi1>
    %quotient = tl.arithmetic div %two, %f : tensor<2xf32>
    %masked = tl.join real %quotient[i], %positive[i] -> [i] : tensor<2xf32>, tensor<2xi1> -> tensor<2xf32>
    tl.yield %max, %min, %log, %guarded, %product, %masked
        : tensor<f32>, tensor<f32>, tensor<3xf32>, tensor<3xf32>, tensor<f32>, tensor<2xf32>
  }
  return %r#6, %r#7, %r#8, %r#9, %r#10, %r#11
      : tensor<3xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<2xf32>, tensor<3xf32>, tensor<2xf32>
}
