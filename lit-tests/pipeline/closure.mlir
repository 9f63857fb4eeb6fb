// The whole pipeline in tl-opt, and as a plugin in the stock mlir-opt, with the same output.
// RUN: tl-opt %s --lower-tl-to-stablehlo -o %t.ours
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --load-pass-plugin=%plugin \
// RUN:   --pass-pipeline='builtin.module(lower-tl-to-stablehlo)' -o %t.stock
// RUN: diff %t.ours %t.stock
// RUN: %judge < %t.ours | FileCheck %s --check-prefix=PACKED --implicit-check-not=tl.

// RUN: tl-opt %s --lower-tl-to-stablehlo=optimize=false | %judge | FileCheck %s --check-prefix=PLAIN
// RUN: tl-opt %s --lower-tl-to-stablehlo='target=gpu pack-signature=true' | %judge | FileCheck %s --check-prefix=SIGNATURE
// RUN: tl-opt %s --lower-tl-to-stablehlo --emit-bytecode | tl-opt | diff - %t.ours
// RUN: not tl-opt %s --lower-tl-to-stablehlo=target=abacus 2>&1 | FileCheck %s --check-prefix=OPTION
// RUN: tl-opt --help | FileCheck %s --check-prefix=HELP

// PACKED: func.func @main(%arg0: tensor<70x70xi1>) -> tensor<70x70xi1>
// PACKED: "stablehlo.while"{{.*}}
// PACKED: xui32>
// PLAIN-NOT: xui32>
// PLAIN: "stablehlo.while"
// PLAIN: "stablehlo.dot_general"
// SIGNATURE: func.func @main(%arg0: tensor<70x3xui32> {tl.packed = 70 : i64})
// OPTION: the option 'target' is cpu or gpu, not 'abacus'
// HELP-DAG: --lower-tl-to-stablehlo
// HELP-DAG: --mlir-print-ir-after-all
func.func @main(%parent: tensor<70x70xi1>) -> tensor<70x70xi1> {
  %none = tl.zero boolean : tensor<70x70xi1>
  %all, %settled = tl.fixpoint (%known = %none) : tensor<70x70xi1> {
    %paths = tl.join boolean %parent[x, y], %known[y, z] -> [x, y, z]
        : tensor<70x70xi1>, tensor<70x70xi1> -> tensor<70x70x70xi1>
    %longer = tl.project boolean %paths[x, y, z] -> [x, z] : tensor<70x70x70xi1> -> tensor<70x70xi1>
    %next = tl.add boolean %parent, %longer : tensor<70x70xi1>
    tl.yield %next : tensor<70x70xi1>
  }
  return %all : tensor<70x70xi1>
}
