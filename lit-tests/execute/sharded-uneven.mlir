// RUN: %gives-results
// RUN: tl-opt %s --lower-tl-to-stablehlo | grep -F '[{"k"}]'
// An axis of 5 on two devices. The values are such that padding with anything but the zero would show.

module attributes {tl.mesh = {k = 2}} {
  tl.semiring @and_or : i32 laws [commutative, distributive, absorptive] zero {
    %all = arith.constant -1 : i32
    tl.yield %all : i32
  } one {
    %none = arith.constant 0 : i32
    tl.yield %none : i32
  } add {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.andi %a, %b : i32
    tl.yield %sum : i32
  } multiply {
  ^bb0(%a: i32, %b: i32):
    %product = arith.ori %a, %b : i32
    tl.yield %product : i32
  }

  func.func @main() -> (
      tensor<f32> {tl.name = "real"},
      tensor<i32> {tl.name = "counting"},
      tensor<f32> {tl.name = "min_plus"},
      tensor<f32> {tl.name = "max_plus"},
      tensor<f32> {tl.name = "max_product"},
      tensor<f32> {tl.name = "log"},
      tensor<f32> {tl.name = "max_min"},
      tensor<f32> {tl.name = "least_product"},
      tensor<f32> {tl.name = "product"},
      tensor<i32> {tl.name = "defined"},
      tensor<i32> {tl.name = "boolean"}) {
    %up = tl.constant dense<[2.0, 3.0, 4.0, 5.0, 1.0]> : tensor<5xf32>
    %down = tl.constant dense<[-2.0, -3.0, -4.0, -5.0, -1.0]> : tensor<5xf32>
    %whole = tl.constant dense<[17, 18, 20, 24, 19]> : tensor<5xi32>

    // CHECK: real: 55
    %real = tl.contract real %up[k], %up[k] -> [] : tensor<5xf32>, tensor<5xf32> -> tensor<f32>
    // CHECK: counting: 1950
    %counting = tl.contract counting %whole[k], %whole[k] -> [] : tensor<5xi32>, tensor<5xi32> -> tensor<i32>
    // CHECK: min_plus: 2
    %min_plus = tl.contract min_plus %up[k], %up[k] -> [] : tensor<5xf32>, tensor<5xf32> -> tensor<f32>
    // CHECK: max_plus: -2
    %max_plus = tl.contract max_plus %down[k], %down[k] -> [] : tensor<5xf32>, tensor<5xf32> -> tensor<f32>
    // CHECK: max_product: 25
    %max_product = tl.contract max_product %up[k], %up[k] -> [] : tensor<5xf32>, tensor<5xf32> -> tensor<f32>
    // CHECK: log: -1.85463{{[0-9]*}}
    %log = tl.contract log %down[k], %down[k] -> [] : tensor<5xf32>, tensor<5xf32> -> tensor<f32>
    // CHECK: max_min: -1
    %max_min = tl.contract max_min %down[k], %up[k] -> [] : tensor<5xf32>, tensor<5xf32> -> tensor<f32>
    // CHECK: least_product: 1
    %least_product = tl.contract real %up[k], %up[k] -> [] fold min : tensor<5xf32>, tensor<5xf32> -> tensor<f32>
    // CHECK: product: 14400
    %product = tl.contract real %up[k], %up[k] -> [] fold product : tensor<5xf32>, tensor<5xf32> -> tensor<f32>
    // CHECK: defined: 16
    %defined = tl.contract @and_or %whole[k], %whole[k] -> [] : tensor<5xi32>, tensor<5xi32> -> tensor<i32>
    %even = tl.constant dense<[true, false, true, false, true]> : tensor<5xi1>
    %odd = tl.not %even : tensor<5xi1>
    %both = tl.contract boolean %even[k], %odd[k] -> [] : tensor<5xi1>, tensor<5xi1> -> tensor<i1>
    // CHECK: boolean: 0
    %boolean = tl.convert %both : tensor<i1> -> tensor<i32>

    return %real, %counting, %min_plus, %max_plus, %max_product, %log, %max_min, %least_product, %product, %defined,
        %boolean
        : tensor<f32>, tensor<i32>, tensor<f32>, tensor<f32>, tensor<f32>,
          tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<i32>, tensor<i32>
  }
}
