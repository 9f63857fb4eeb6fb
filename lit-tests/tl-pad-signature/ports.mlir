// RUN: tl-opt %s --tl-shard --tl-pad-signature | %judge | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-SAME: %[[X:.*]]: tensor<8x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>, tl.split = ["x", ""], tl.unpadded = [5, 3]}
// CHECK-SAME: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>, tl.split = ["x"]}
// CHECK-SAME: -> (tensor<8x3xf32> {{.*}} tl.unpadded = [5, 3]})
// CHECK: "stablehlo.slice"(%[[X]]) {{.*}} -> tensor<5x3xf32>
// CHECK: %[[PADDED:.*]] = "stablehlo.pad"{{.*}} -> tensor<8x3xf32>
// CHECK: return %[[PADDED]]
module attributes {tl.mesh = {x = 4}} {
  func.func @main(%x: tensor<5x3xf32> {tl.split = ["x", ""]}, %even: tensor<4xf32> {tl.split = ["x"]}) -> tensor<5x3xf32> {
    return %x : tensor<5x3xf32>
  }
}
