// RUN: tl-opt %s -split-input-file -verify-diagnostics --tl-bind-queries=remarks=true --tl-simplify | FileCheck %s

!graph = tensor<1000000x1000000xi1>
!row = tensor<1000000xi1>
!pairs = tensor<9x2xi32>

// Each term passes the bound index on, so the base is selected from, down to its tuples.
// CHECK-LABEL: func.func @left_linear
// CHECK: tl.compare eq
// CHECK: %[[FIRST:.*]] = tl.tuples boolean %{{.*}} : tensor<9x1xi32> -> tensor<1000000xi1>
// CHECK: %[[ROW:.*]]:2 = tl.fixpoint {{.*}} : tensor<1000000xi1> {
// CHECK: tl.add boolean %[[FIRST]],
// CHECK: return %[[ROW]]#0, %[[ROW]]#1
func.func @left_linear(%pairs: !pairs) -> (!row, tensor<i1>) {
  %edge = tl.tuples boolean %pairs : !pairs -> !graph
  %none = tl.zero boolean : !graph
  // expected-remark @+1 {{plan: bound query: only position 7 of axis 0}}
  %path, %settled = tl.fixpoint (%known = %none) : !graph {
    %longer = tl.contract boolean %known[x, y], %edge[y, z] -> [x, z] : !graph, !graph -> !graph
    %next = tl.add boolean %edge, %longer : !graph
    tl.yield %next : !graph
  }
  %row = tl.read boolean [d0] from %path[7, d0] : !graph -> !row
  return %row, %settled : !row, tensor<i1>
}

// CHECK-LABEL: func.func @doubling_from_both_ends
// CHECK-COUNT-2: tl.fixpoint {{.*}} : tensor<1000000xi1> {
// CHECK-NOT: tl.fixpoint
func.func @doubling_from_both_ends(%pairs: !pairs) -> (!row, !row) {
  %edge = tl.tuples boolean %pairs : !pairs -> !graph
  %none = tl.zero boolean : !graph
  // expected-remark @+1 {{plan: bound query: only position 3 of axis 1, position 7 of axis 0}}
  %path, %settled = tl.fixpoint (%known = %none) : !graph {
    %longer = tl.contract boolean %known[x, y], %known[y, z] -> [x, z] : !graph, !graph -> !graph
    %next = tl.add boolean %edge, %longer : !graph
    tl.yield %next : !graph
  }
  %row = tl.read boolean [d0] from %path[7, d0] : !graph -> !row
  %column = tl.read boolean [d0] from %path[d0, 3] : !graph -> !row
  return %row, %column : !row, !row
}

// The selection becomes a vector on its way through the rule. One state walks from it, and one collects the base.
// CHECK-LABEL: func.func @through_a_rule_into_a_right_linear_recursion
// CHECK: %[[ALL:.*]]:4 = tl.fixpoint {{.*}} : tensor<1000000xi1>, tensor<1000000xi1> {
// CHECK: return %[[ALL]]#1
func.func @through_a_rule_into_a_right_linear_recursion(%pairs: !pairs, %others: !pairs) -> !row {
  %edge = tl.tuples boolean %pairs : !pairs -> !graph
  %base = tl.tuples boolean %others : !pairs -> !graph
  %none = tl.zero boolean : !graph
  // expected-remark @+1 {{plan: bound query: only a sum over axis 0}}
  %path, %settled = tl.fixpoint (%known = %none) : !graph {
    %longer = tl.contract boolean %edge[x, y], %known[y, z] -> [x, z] : !graph, !graph -> !graph
    %next = tl.add boolean %base, %longer : !graph
    tl.yield %next : !graph
  }
  %two = tl.contract boolean %base[x, y], %path[y, z] -> [x, z] : !graph, !graph -> !graph
  %row = tl.read boolean [d0] from %two[7, d0] : !graph -> !row
  return %row : !row
}

// -----

!costs = tensor<8x8xf32>
!row = tensor<8xf32>

// A negative cycle that the query does not reach is still an error: the sum of all rows finds it.
// CHECK-LABEL: func.func @distances
// CHECK: %[[ROW:.*]]:2 = tl.fixpoint {{.*}} : tensor<8xf32> {
// CHECK: tl.contract min_plus %arg0[d0, d1] -> [d1]
// CHECK: %[[WHOLE:.*]]:2 = tl.fixpoint {{.*}} : tensor<8xf32> {
// CHECK: %[[SETTLED:.*]] = tl.contract boolean %[[ROW]]#1[], %[[WHOLE]]#1[] -> []
// CHECK: return %[[ROW]]#0, %[[SETTLED]]
func.func @distances(%cost: !costs) -> (!row, tensor<i1>) {
  %none = tl.zero min_plus : !costs
  // expected-remark @+1 {{plan: bound query: only position 0 of axis 0}}
  %path, %settled = tl.fixpoint (min_plus %known = %none) : !costs {
    %longer = tl.contract min_plus %known[x, y], %cost[y, z] -> [x, z] : !costs, !costs -> !costs
    %next = tl.add min_plus %cost, %longer : !costs
    tl.yield %next : !costs
  }
  %row = tl.read min_plus [d0] from %path[0, d0] : !costs -> !row
  return %row, %settled : !row, tensor<i1>
}

// CHECK-LABEL: func.func @position_outside_the_axis
// CHECK-NEXT: %[[NONE:.*]] = tl.zero min_plus : tensor<8xf32>
// CHECK-NEXT: return %[[NONE]]
func.func @position_outside_the_axis(%cost: !costs) -> !row {
  %two = tl.contract min_plus %cost[x, y], %cost[y, z] -> [x, z] : !costs, !costs -> !costs
  %row = tl.read min_plus [d0] from %two[-1, d0] : !costs -> !row
  return %row : !row
}

// -----

!walks = tensor<8x8xf64>

// The diagonal is never built, and a limit above the default cap stays.
// CHECK-LABEL: func.func @reflexive_with_a_high_limit
// CHECK-NOT: tl.write {{.*}} -> tensor<8x8xf64>
// CHECK: tl.fixpoint {{.*}} limit 1000000 : tensor<8xf64>
func.func @reflexive_with_a_high_limit(%step: !walks, %node: tensor<8xf64>) -> tensor<8xf64> {
  %none = tl.zero counting : !walks
  %stay = tl.write counting %node[d0] to [d0, d0] : tensor<8xf64> -> !walks
  // expected-remark @+1 {{plan: bound query: only position 0 of axis 0}}
  %all, %settled = tl.fixpoint (counting %known = %none) limit 1000000 : !walks {
    %longer = tl.contract counting %known[x, y], %step[y, z] -> [x, z] : !walks, !walks -> !walks
    %next = tl.add counting %stay, %longer : !walks
    tl.yield %next : !walks
  }
  %row = tl.read counting [d0] from %all[0, d0] : !walks -> tensor<8xf64>
  return %row : tensor<8xf64>
}
