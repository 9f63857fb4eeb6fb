// RUN: tl-opt %s --split-input-file --verify-diagnostics --tl-shard | FileCheck %s
// RUN: not tl-opt %s --split-input-file --tl-shard=remarks=true 2>&1 | FileCheck %s --check-prefix=REMARK

// REMARK: shard: tensor<5x8xf32> is split: axis 0 over 2 devices by b, axis 1 over 4 devices by j
// An axis of 5 is split within the function, but is passed whole.
// CHECK: mhlo.num_partitions = 8
// CHECK: "sdy.mesh"() {mesh = #sdy.mesh<["b"=2, "j"=4]>, sym_name = "mesh"}
// CHECK-LABEL: func.func @two_axes
// CHECK-SAME: tensor<5x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>, tl.split = ["b", ""]}
// CHECK-SAME: tensor<3x8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"j"}]>
// CHECK: tl.contract {{.*}} {tl.split = {{\[}}["b", "j"]]}
module attributes {tl.mesh = {b = 2, j = 4}} {
  func.func @two_axes(%x: tensor<5x3xf32>, %w: tensor<3x8xf32>) -> tensor<5x8xf32> {
    %h = tl.contract real %x[b, i], %w[i, j] -> [b, j] : tensor<5x3xf32>, tensor<3x8xf32> -> tensor<5x8xf32>
    return %h : tensor<5x8xf32>
  }
}

// -----

// CHECK: module attributes {mhlo.num_partitions = 2 : i32, tl.mesh = {x = 2 : i64}}
// CHECK-LABEL: func.func @by_name
// CHECK: tl.closure {{.*}} {tl.split = {{\[}}["x", ""], []]}
module attributes {tl.mesh = {x = 2}, tl.split = {Path = ["x", ""]}} {
  func.func @by_name(%edge: tensor<8x8xi1>) -> tensor<i1> {
    %path, %settled = tl.closure boolean %edge : tensor<8x8xi1>, tensor<i1> loc("Path")
    return %settled : tensor<i1>
  }
}

// -----

// CHECK-LABEL: func.func @within_rows
// CHECK: %[[MOVED:.*]] = tl.read {{.*}} {tl.split = {{\[}}["", "n"]]}
// CHECK: %[[SENT:.*]] = tl.gather %[[MOVED]] {{.*}} {tl.split = {{\[}}["", "n"]]}
// CHECK: %[[SUMS:.*]] = tl.scatter real %[[SENT]] {{.*}} {tl.split = {{\[}}["", "n"]]}
// CHECK: tl.read {{.*}} %[[SUMS]]{{.*}} {tl.split = {{\[}}["n", ""]]}
module attributes {tl.mesh = {n = 2}} {
  func.func @within_rows(%x: tensor<4x8xf32> {tl.split = ["n", ""]}, %from: tensor<9x1xi32>, %to: tensor<9x1xi32>)
      -> (tensor<4x8xf32> {tl.split = ["n", ""]}) {
    %sent = tl.gather %x at %from : tensor<4x8xf32>, tensor<9x1xi32> -> tensor<9x8xf32>
    %sums = tl.scatter real %sent at %to : tensor<9x8xf32>, tensor<9x1xi32> -> tensor<4x8xf32>
    return %sums : tensor<4x8xf32>
  }
}

// -----

// CHECK: #sdy.mesh<["axis.0"=2]>
// CHECK-LABEL: func.func @an_index_is_only_text
// CHECK-SAME: #sdy.sharding<@mesh, [{"axis.0"}]>
module attributes {tl.mesh = {"\"]>" = 2}} {
  func.func @an_index_is_only_text(%x: tensor<4xf32> {tl.split = ["\"]>"]}) {
    return
  }
}

// -----

module attributes {tl.mesh = {x = 2}} {
  // expected-error @+1 {{a module that is to be sharded must leave the name @mesh free}}
  func.func private @mesh()
}

// -----

// CHECK-LABEL: func.func @a_loop_over_the_split_index
// CHECK: tl.contract min_plus {{.*}} {tl.split = {{\[}}["", "k"]]}
// CHECK: tl.contract real {{.*}} {tl.split = {{\[}}["", ""]]}
module attributes {tl.mesh = {k = 2}} {
  func.func @a_loop_over_the_split_index(%a: tensor<4x6xf32>, %b: tensor<6x8xf32>) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
    %looped = tl.contract min_plus %a[i, k], %b[k, j] -> [i, j] : tensor<4x6xf32>, tensor<6x8xf32> -> tensor<4x8xf32>
    %dot = tl.contract real %a[i, k], %b[k, j] -> [i, j] : tensor<4x6xf32>, tensor<6x8xf32> -> tensor<4x8xf32>
    return %looped, %dot : tensor<4x8xf32>, tensor<4x8xf32>
  }
}
