// RUN: tl-opt %s --lower-tl-to-stablehlo --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --implicit-check-not=tl.

// CHECK-LABEL: @foreign_ops_and_locations_survive
// CHECK-SAME: -> tensor<4x40xi1>
// CHECK: arith.constant 7 : i32
// CHECK: "stablehlo.while"
// CHECK: arith.ori {{.*}} : tensor<4x40xi1> loc("theirs.py":2:1)
// CHECK: scf.if
// CHECK: "stablehlo.not"{{.*}} loc("rules.txt":9:3)
func.func @foreign_ops_and_locations_survive(%r: tensor<4x40xi1>, %flip: i1) -> tensor<4x40xi1> {
  %unused = arith.constant 7 : i32
  %none = tl.zero boolean : tensor<4x40xi1>
  %all, %settled = tl.fixpoint (%known = %none) : tensor<4x40xi1> {
    %next = arith.ori %known, %r : tensor<4x40xi1> loc("theirs.py":2:1)
    tl.yield %next : tensor<4x40xi1>
  }
  %result = scf.if %flip -> tensor<4x40xi1> {
    %not = tl.not %all : tensor<4x40xi1> loc("rules.txt":9:3)
    scf.yield %not : tensor<4x40xi1>
  } else {
    scf.yield %all : tensor<4x40xi1>
  }
  return %result : tensor<4x40xi1>
}
