// RUN: %gives-results
// RUN: tl-opt %s --lower-tl-to-stablehlo | grep -F '[{"k"}]'
// The axis that is folded lies on two devices.

module attributes {tl.mesh = {k = 2}} {
  func.func @main() -> (
      tensor<f32> {tl.name = "sum"},
      tensor<f32> {tl.name = "max"},
      tensor<f32> {tl.name = "min"},
      tensor<f32> {tl.name = "logsumexp"},
      tensor<3xf32> {tl.name = "spoilt"},
      tensor<3xi32> {tl.name = "joined"}) {
    %x = tl.constant dense<[-3.0, -1.0, -4.0, -2.0]> : tensor<4xf32>

    // CHECK: sum: -10
    %sum = tl.project real %x[k] -> [] : tensor<4xf32> -> tensor<f32>
    // CHECK: max: -1
    %max = tl.project max %x[k] -> [] : tensor<4xf32> -> tensor<f32>
    // CHECK: min: -4
    %min = tl.project min %x[k] -> [] : tensor<4xf32> -> tensor<f32>
    // CHECK: logsumexp: -0.55981{{[0-9]*}}
    %log = tl.project log %x[k] -> [] : tensor<4xf32> -> tensor<f32>

    // CHECK: spoilt: NaN NaN 3
    %rows = tl.constant dense<[[0x7FC00000, 1.0], [1.0, 0x7FC00000], [1.0, 3.0]]> : tensor<3x2xf32>
    %spoilt = tl.project max %rows[i, k] -> [i] : tensor<3x2xf32> -> tensor<3xf32>

    // A witness on each device, one on the second only, and none.
    // CHECK: joined: 1 1 0
    %a = tl.constant dense<[[true, false, true, false], [false, true, true, false], [false, true, false, true]]>
        : tensor<3x4xi1>
    %b = tl.constant dense<[true, false, true, false]> : tensor<4xi1>
    %holds = tl.contract boolean %a[i, k], %b[k] -> [i] : tensor<3x4xi1>, tensor<4xi1> -> tensor<3xi1>
    %joined = tl.convert %holds : tensor<3xi1> -> tensor<3xi32>

    return %sum, %max, %min, %log, %spoilt, %joined
        : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<3xf32>, tensor<3xi32>
  }
}
