// RUN: tl-opt %s -split-input-file -verify-diagnostics --tl-semi-naive=remarks=true --tl-simplify | FileCheck %s
// RUN: tl-opt %s -split-input-file --tl-semi-naive=target=gpu | FileCheck %s --check-prefix=GPU
// RUN: tl-opt %s -split-input-file --lower-tl-to-stablehlo | FileCheck %s --check-prefix=LOWERED

// GPU-NOT: tl.propagate
// LOWERED-NOT: tl.propagate

!nodes = tensor<1000xf32>
!graph = tensor<1000x1000xf32>

// CHECK-LABEL: func.func @distances
// CHECK-NEXT: %[[ALL:.*]], %[[SETTLED:.*]] = tl.propagate min_plus %arg2 along sorted %arg0, %arg1
// CHECK-NEXT: return %[[ALL]], %[[SETTLED]]
func.func @distances(%pairs: tensor<3000x2xi32>, %km: tensor<3000xf32>, %source: !nodes) -> (!nodes, tensor<i1>) {
  %edge = tl.tuples min_plus sorted %pairs, %km : tensor<3000x2xi32>, tensor<3000xf32> -> !graph
  %none = tl.zero min_plus : !nodes
  // expected-remark @+1 {{plan: semi-naive: a work list over 3000 edges}}
  %all, %settled = tl.fixpoint (min_plus %known = %none) : !nodes {
    %further = tl.contract min_plus %edge[x, y], %known[x] -> [y] : !graph, !nodes -> !nodes
    %next = tl.add min_plus %source, %further : !nodes
    tl.yield %next : !nodes
  }
  return %all, %settled : !nodes, tensor<i1>
}

// -----

!nodes = tensor<1000xi1>
!graph = tensor<1000x1000xi1>

// The union is multiplied out, and so never built. The mask blanks the targets of the edges into closed nodes.
// CHECK-LABEL: func.func @undirected_and_masked
// CHECK-NOT: tensor<1000x1000xi1>
// CHECK: tl.gather %arg1 at
// CHECK: tl.propagate boolean %arg2 along %{{.*}} : tensor<1000xi1>, tensor<6000x2xi32>
func.func @undirected_and_masked(%pairs: tensor<3000x2xi32>, %open: !nodes, %source: !nodes) -> !nodes {
  %edge = tl.tuples boolean %pairs : tensor<3000x2xi32> -> !graph
  %back = tl.contract boolean %edge[y, x] -> [x, y] : !graph -> !graph
  %link = tl.add boolean %edge, %back : !graph
  %none = tl.zero boolean : !nodes
  // expected-remark @+1 {{plan: semi-naive: a work list over 6000 edges}}
  %all, %settled = tl.fixpoint (%known = %none) : !nodes {
    %further = tl.contract boolean %known[x], %link[x, y], %open[y] -> [y] : !nodes, !graph, !nodes -> !nodes
    %next = tl.add boolean %source, %further : !nodes
    tl.yield %next : !nodes
  }
  return %all : !nodes
}

// CHECK-LABEL: func.func @even_and_odd
// CHECK: %[[ALL:.*]], %{{.*}} = tl.propagate boolean {{.*}} : tensor<2000xi1>, tensor<6000x2xi32>
// CHECK: tl.read boolean [d0] from %[[ALL]][d0] : tensor<2000xi1> -> tensor<1000xi1>
// CHECK: tl.read boolean [d0] from %[[ALL]][d0 + 1000]
func.func @even_and_odd(%pairs: tensor<3000x2xi32>, %source: !nodes) -> (!nodes, !nodes) {
  %edge = tl.tuples boolean %pairs : tensor<3000x2xi32> -> !graph
  %none = tl.zero boolean : !nodes
  // expected-remark @+1 {{plan: semi-naive: a work list over 6000 edges}}
  %all:4 = tl.fixpoint (%even = %none, %odd = %none) : !nodes, !nodes {
    %after_odd = tl.contract boolean %odd[x], %edge[x, y] -> [y] : !nodes, !graph -> !nodes
    %next_even = tl.add boolean %source, %after_odd : !nodes
    %next_odd = tl.contract boolean %even[x], %edge[x, y] -> [y] : !nodes, !graph -> !nodes
    tl.yield %next_even, %next_odd : !nodes, !nodes
  }
  return %all#0, %all#1 : !nodes, !nodes
}
