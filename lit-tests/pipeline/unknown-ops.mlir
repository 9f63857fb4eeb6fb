// RUN: tl-opt %s > %t.first && tl-opt %t.first | diff %t.first -
// RUN: tl-opt %s --emit-bytecode > %t.bytes && tl-opt %t.bytes | diff %t.first -
// RUN: tl-opt %t.bytes --emit-bytecode | cmp %t.bytes -
// RUN: tl-opt %s --lower-tl-to-stablehlo | FileCheck %s --implicit-check-not='= tl.'
// RUN: tl-opt %s --lower-tl-to-stablehlo='optimize=false' | FileCheck %s --implicit-check-not='= tl.'
// RUN: tl-opt %s --lower-tl-to-stablehlo='target=gpu pack-signature=true' | FileCheck %s --implicit-check-not='= tl.'

// CHECK: "app.global"() <{sym_name = "table"}> {layout = #app.tiled<4, "rows">} : () -> ()
"app.global"() <{sym_name = "table"}> {layout = #app.tiled<4, "rows">} : () -> ()

// CHECK-LABEL: @main
func.func @main(%edge: tensor<40x40xi1> {app.source = "disk"}) -> tensor<40xi1> {
  // Neither dropped for being unused, nor shared for being equal.
  // CHECK-COUNT-2: "app.token"() : () -> !app.token<fresh>
  %first = "app.token"() : () -> !app.token<fresh>
  %second = "app.token"() : () -> !app.token<fresh>

  // A closure but for the unknown ops, which stay in the loop though one does not change.
  // CHECK: "stablehlo.while"
  // CHECK: "app.log"({{.*}}) : (tensor<40x40xi1>) -> ()
  // CHECK: "app.filter"({{.*}}) {keep = 5.000000e-01 : f32} : (tensor<40x40xi1>) -> tensor<40x40xi1>
  %none = tl.zero boolean : tensor<40x40xi1>
  %all, %settled = tl.fixpoint (%known = %none) : tensor<40x40xi1> {
    "app.log"(%edge) : (tensor<40x40xi1>) -> ()
    %kept = "app.filter"(%known) {keep = 0.5 : f32} : (tensor<40x40xi1>) -> tensor<40x40xi1>
    %paths = tl.join boolean %kept[x, y], %edge[y, z] -> [x, y, z] : tensor<40x40xi1>, tensor<40x40xi1> -> tensor<40x40x40xi1>
    %longer = tl.project boolean %paths[x, y, z] -> [x, z] : tensor<40x40x40xi1> -> tensor<40x40xi1>
    %next = tl.add boolean %edge, %longer : tensor<40x40xi1>
    tl.yield %next : tensor<40x40xi1>
  }

  // CHECK: "app.region"
  // CHECK: "stablehlo.not"
  // CHECK: "app.yield"
  %flipped = "app.region"(%all) ({
  ^body(%inner: tensor<40x40xi1>):
    %not = tl.not %inner : tensor<40x40xi1>
    "app.yield"(%not) : (tensor<40x40xi1>) -> ()
  }) : (tensor<40x40xi1>) -> tensor<40x40xi1>

  // A projection is not pushed through it.
  // CHECK: "app.filter"({{.*}}) : (tensor<40x40xi1>) -> tensor<40x40xi1>
  %last = "app.filter"(%flipped) : (tensor<40x40xi1>) -> tensor<40x40xi1>
  %sources = tl.project boolean %last[x, y] -> [x] : tensor<40x40xi1> -> tensor<40xi1>
  return %sources : tensor<40xi1>
}
