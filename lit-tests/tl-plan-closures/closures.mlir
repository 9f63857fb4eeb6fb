// RUN: tl-opt %s -split-input-file -verify-diagnostics --tl-plan-closures=remarks=true | FileCheck %s

!edges = tensor<8x8xi1>

// CHECK-LABEL: func.func @right_linear
// CHECK: %[[PATH:.*]], %[[SETTLED:.*]] = tl.closure boolean %arg0
// CHECK-NEXT: return %[[PATH]], %[[SETTLED]]
func.func @right_linear(%edge: !edges) -> (!edges, tensor<i1>) {
  %none = tl.zero boolean : !edges
  // expected-remark @+1 {{plan: closure: B+}}
  %path, %settled = tl.fixpoint (%known = %none) : !edges {
    %longer = tl.contract boolean %edge[x, y], %known[y, z] -> [x, z] : !edges, !edges -> !edges
    %next = tl.add boolean %edge, %longer : !edges
    tl.yield %next : !edges
  }
  return %path, %settled : !edges, tensor<i1>
}

// The atoms are swapped, the edges are stored backwards, and there is a limit.
// CHECK-LABEL: func.func @left_linear_over_a_transpose
// CHECK: %[[BACK:.*]] = tl.contract boolean %arg0[b, a] -> [a, b]
// CHECK: tl.closure boolean %[[BACK]]
// CHECK-NOT: tl.fixpoint
func.func @left_linear_over_a_transpose(%edge: !edges) -> !edges {
  %none = tl.zero boolean : !edges
  %back = tl.contract boolean %edge[b, a] -> [a, b] : !edges -> !edges
  // expected-remark @+1 {{plan: closure: B+}}
  %path, %settled = tl.fixpoint (%known = %none) limit 3 : !edges {
    %longer = tl.contract boolean %edge[c, b], %known[a, b] -> [a, c] : !edges, !edges -> !edges
    %next = tl.add boolean %longer, %back : !edges
    tl.yield %next : !edges
  }
  return %path : !edges
}

// CHECK-LABEL: func.func @two_kinds_of_edge
// CHECK: %[[EITHER:.*]] = tl.add boolean %arg0, %arg1
// CHECK: tl.closure boolean %[[EITHER]]
// CHECK-NEXT: return
func.func @two_kinds_of_edge(%road: !edges, %rail: !edges) -> !edges {
  %none = tl.zero boolean : !edges
  %either = tl.add boolean %road, %rail : !edges
  // expected-remark @+1 {{plan: closure: B+}}
  %path, %settled = tl.fixpoint (%known = %none) : !edges {
    %driven = tl.contract boolean %road[x, y], %known[y, z] -> [x, z] : !edges, !edges -> !edges
    %ridden = tl.contract boolean %rail[x, y], %known[y, z] -> [x, z] : !edges, !edges -> !edges
    %longer = tl.add boolean %driven, %ridden : !edges
    %next = tl.add boolean %either, %longer : !edges
    tl.yield %next : !edges
  }
  return %path : !edges
}

// CHECK-LABEL: func.func @another_base
// CHECK: %[[PATH:.*]], %{{.*}} = tl.closure boolean %arg0
// CHECK: %[[LONGER:.*]] = tl.contract boolean %[[PATH]][d0, via], %arg1[via, d1] -> [d0, d1]
// CHECK: %[[ALL:.*]] = tl.add boolean %arg1, %[[LONGER]]
// CHECK: return %[[ALL]]
func.func @another_base(%edge: !edges, %base: !edges) -> !edges {
  %none = tl.zero boolean : !edges
  // expected-remark @+1 {{plan: closure: L* B}}
  %path, %settled = tl.fixpoint (%known = %none) : !edges {
    %longer = tl.contract boolean %edge[x, y], %known[y, z] -> [x, z] : !edges, !edges -> !edges
    %next = tl.add boolean %base, %longer : !edges
    tl.yield %next : !edges
  }
  return %path : !edges
}

// The step is not the base here, since it runs backwards.
// CHECK-LABEL: func.func @swapped_arguments
// CHECK: %[[BACK:.*]] = tl.contract boolean %arg0[y, d0] -> [d0, y]
// CHECK: tl.closure boolean %[[BACK]]
func.func @swapped_arguments(%edge: !edges) -> !edges {
  %none = tl.zero boolean : !edges
  // expected-remark @+1 {{plan: closure: L* B}}
  %path, %settled = tl.fixpoint (%known = %none) : !edges {
    %longer = tl.contract boolean %edge[y, x], %known[y, z] -> [x, z] : !edges, !edges -> !edges
    %next = tl.add boolean %edge, %longer : !edges
    tl.yield %next : !edges
  }
  return %path : !edges
}

// -----

!costs = tensor<8x3x8xf32>

// CHECK-LABEL: func.func @doubling_with_a_batch_axis
// CHECK: %[[BATCHED:.*]] = tl.contract min_plus %arg0[d0, d1, d2] -> [d1, d0, d2]
// CHECK: %[[CLOSED:.*]], %[[SETTLED:.*]] = tl.closure min_plus %[[BATCHED]] : tensor<3x8x8xf32>
// CHECK: %[[PATH:.*]] = tl.contract min_plus %[[CLOSED]][d1, d0, d2] -> [d0, d1, d2]
// CHECK: return %[[PATH]], %[[SETTLED]]
func.func @doubling_with_a_batch_axis(%cost: !costs) -> (!costs, tensor<i1>) {
  %none = tl.zero min_plus : !costs
  // expected-remark @+1 {{plan: closure: B+}}
  %path, %settled = tl.fixpoint (min_plus %known = %none) : !costs {
    %longer = tl.contract min_plus %known[y, b, z], %known[x, b, y] -> [x, b, z] : !costs, !costs -> !costs
    %next = tl.add min_plus %cost, %longer : !costs
    tl.yield %next : !costs
  }
  return %path, %settled : !costs, tensor<i1>
}

// -----

!costs = tensor<8x8xf32>

// The base may never lead to a negative cycle of the step, so the sweeps have the last word.
// CHECK-LABEL: func.func @cycle_that_may_not_be_reached
// CHECK: %{{.*}}, %[[CLOSED:.*]] = tl.closure min_plus %arg0
// CHECK: %[[ANSWER:.*]] = tl.add min_plus %arg1
// CHECK: %[[START:.*]] = tl.contract min_plus %[[ANSWER]][d0, d1], %[[CLOSED]][]
// CHECK: tl.fixpoint (min_plus %[[KNOWN:.*]] = %[[START]])
// CHECK: %[[NEXT:.*]] = tl.add min_plus %[[KNOWN]],
// CHECK-NEXT: tl.yield %[[NEXT]]
func.func @cycle_that_may_not_be_reached(%cost: !costs, %base: !costs) -> (!costs, tensor<i1>) {
  %none = tl.zero min_plus : !costs
  // expected-remark @+1 {{plan: closure: B R*}}
  %path, %settled = tl.fixpoint (min_plus %known = %none) : !costs {
    %longer = tl.contract min_plus %known[x, y], %cost[y, z] -> [x, z] : !costs, !costs -> !costs
    %next = tl.add min_plus %base, %longer : !costs
    tl.yield %next : !costs
  }
  return %path, %settled : !costs, tensor<i1>
}
