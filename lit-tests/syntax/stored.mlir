// Files that an earlier release wrote still open, and mean the same. Never regenerate them.
// RUN: tl-opt %S/stored/version-1.txt -o %t.from-text
// RUN: tl-opt %S/stored/version-1.mlirbc -o %t.from-bytecode
// RUN: diff %t.from-text %t.from-bytecode
// RUN: FileCheck %s --input-file %t.from-bytecode

// CHECK: tl.semiring @gf2
// CHECK: tl.contract real {{.*}} -> [j] fold min
// CHECK: tl.fixpoint {{.*}} limit 50 tolerance 1.000000e-03
// CHECK: tl.match max
// CHECK: tl.gradient by
// CHECK: func.func @main({{.*}}tl.name = "R", tl.packed = 33
