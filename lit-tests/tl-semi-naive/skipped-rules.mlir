// RUN: tl-opt %s -verify-diagnostics --tl-semi-naive=remarks=true --tl-simplify | FileCheck %s
// RUN: tl-opt %s --lower-tl-to-stablehlo | FileCheck %s --check-prefix=LOWERED

!m = tensor<512x512xi1>

// CHECK-LABEL: func.func @mutual_and_non_linear
// CHECK: tl.fixpoint (boolean %[[P:.*]] = %{{.*}}, boolean %[[Q:.*]] = %{{.*}}, boolean %[[OLD_P:.*]] = %{{.*}}, boolean %[[OLD_Q:.*]] = %{{.*}}) limit 10
// CHECK: %[[NOT_P:.*]] = tl.not %[[OLD_P]]
// CHECK: %[[P_GREW:.*]] = tl.contract boolean %[[P]][d0, d1], %[[NOT_P]][d0, d1] -> []
// CHECK: %[[NOT_Q:.*]] = tl.not %[[OLD_Q]]
// CHECK: %[[Q_GREW:.*]] = tl.contract boolean %[[Q]][d0, d1], %[[NOT_Q]][d0, d1] -> []
// CHECK: %[[TWICE:.*]] = tl.when boolean %[[P_GREW]]
// CHECK-NEXT: tl.contract boolean %[[P]][x, y], %[[P]][y, z]
// CHECK: tl.when boolean %[[Q_GREW]]
// CHECK-NEXT: tl.contract boolean %[[Q]][x, y], %arg0[y, z]
// CHECK: %[[NEXT_Q:.*]] = tl.add boolean %[[Q]], %[[TWICE]]
// CHECK: tl.yield %{{.*}}, %[[NEXT_Q]], %[[P]], %[[Q]]

// LOWERED-LABEL: func.func @mutual_and_non_linear
// LOWERED: stablehlo.if
// LOWERED: (tensor<i1>) -> tensor<512x16xui32>
func.func @mutual_and_non_linear(%edge: !m) -> !m {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{plan: semi-naive: 2 rules run only after a change in what they read}}
  %all:4 = tl.fixpoint (%p = %none, %q = %none) limit 9 : !m, !m {
    %twice = tl.contract boolean %p[x, y], %p[y, z] -> [x, z] : !m, !m -> !m
    %longer = tl.contract boolean %q[x, y], %edge[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next, %twice : !m, !m
  }
  return %all#0 : !m
}

// A product that another product reads must keep its value.
// CHECK-LABEL: func.func @shared_product
// CHECK-NOT: tl.when
func.func @shared_product(%edge: !m) -> !m {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no semi-naive: the states are not all vectors, and no rule would ever be skipped}}
  %all:4 = tl.fixpoint (%p = %none, %q = %none) : !m, !m {
    %twice = tl.contract boolean %p[x, y], %p[y, z] -> [x, z] : !m, !m -> !m
    %longer = tl.contract boolean %q[x, y], %twice[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next, %twice : !m, !m
  }
  return %all#0 : !m
}

// CHECK-LABEL: func.func @few_tuples
// CHECK-NOT: tl.when
func.func @few_tuples(%pairs: tensor<9x2xi32>, %base: !m) -> !m {
  %edge = tl.tuples boolean %pairs : tensor<9x2xi32> -> !m
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{and finding the changes would cost more than the rules}}
  %all:4 = tl.fixpoint (%p = %none, %q = %none) : !m, !m {
    %odd = tl.contract boolean %edge[x, y], %p[y, z] -> [x, z] : !m, !m -> !m
    %even = tl.contract boolean %edge[x, y], %q[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add boolean %base, %even : !m
    tl.yield %next, %odd : !m, !m
  }
  return %all#0 : !m
}
