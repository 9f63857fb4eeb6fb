// RUN: tl-opt %s -split-input-file -verify-diagnostics --tl-semi-naive=remarks=true | FileCheck %s

// CHECK-NOT: tl.propagate

!state = tensor<8xi1>
!graph = tensor<8x8xi1>
func.func @given_sweeps(%pairs: tensor<9x2xi32>, %matrix: !graph, %source: !state) -> !state {
  %edge = tl.tuples boolean %pairs : tensor<9x2xi32> -> !graph
  %none = tl.zero boolean : !state
  // expected-remark @+1 {{missed: no semi-naive: the number of sweeps is given}}
  %all, %settled = tl.fixpoint (boolean %known = %none) sweeps 3 : !state {
    %further = tl.contract boolean %known[x], %edge[x, y] -> [y] : !state, !graph -> !state
    %next = tl.add boolean %source, %further : !state
    tl.yield %next : !state
  }
  return %all : !state
}

// -----

!state = tensor<8xf32>
!graph = tensor<8x8xi1>
func.func @counting(%pairs: tensor<9x2xi32>, %matrix: !graph, %source: !state) -> !state {
  %edge = tl.tuples boolean %pairs : tensor<9x2xi32> -> !graph
  %none = tl.zero counting : !state
  // expected-remark @+1 {{missed: no semi-naive: the addition is not idempotent}}
  %all, %settled = tl.fixpoint (counting %known = %none) : !state {
    %further = tl.contract counting %known[x], %edge[x, y] -> [y] : !state, !graph -> !state
    %next = tl.add counting %source, %further : !state
    tl.yield %next : !state
  }
  return %all : !state
}

// -----

!state = tensor<8xi1>
!graph = tensor<8x8xi1>
func.func @dense_step(%pairs: tensor<9x2xi32>, %matrix: !graph, %source: !state) -> !state {
  %edge = tl.tuples boolean %pairs : tensor<9x2xi32> -> !graph
  %none = tl.zero boolean : !state
  // expected-remark @+1 {{missed: no semi-naive: a step is not a list of tuples}}
  %all, %settled = tl.fixpoint (boolean %known = %none) : !state {
    %further = tl.contract boolean %known[x], %matrix[x, y] -> [y] : !state, !graph -> !state
    %next = tl.add boolean %source, %further : !state
    tl.yield %next : !state
  }
  return %all : !state
}

// -----

!state = tensor<8xi1>
!graph = tensor<8x8xi1>
func.func @two_steps(%pairs: tensor<9x2xi32>, %matrix: !graph, %source: !state) -> !state {
  %edge = tl.tuples boolean %pairs : tensor<9x2xi32> -> !graph
  %none = tl.zero boolean : !state
  // expected-remark @+1 {{missed: no semi-naive: a step joins several relations}}
  %all, %settled = tl.fixpoint (boolean %known = %none) : !state {
    %further = tl.contract boolean %known[x], %edge[x, y], %edge[y, z] -> [z] : !state, !graph, !graph -> !state
    %next = tl.add boolean %source, %further : !state
    tl.yield %next : !state
  }
  return %all : !state
}

// -----

!state = tensor<8xi1>
!graph = tensor<8x8xi1>
func.func @unconnected(%pairs: tensor<9x2xi32>, %matrix: !graph, %source: !state) -> !state {
  %edge = tl.tuples boolean %pairs : tensor<9x2xi32> -> !graph
  %none = tl.zero boolean : !state
  // expected-remark @+1 {{missed: no semi-naive: a step is not one edge}}
  %all, %settled = tl.fixpoint (boolean %known = %none) : !state {
    %further = tl.contract boolean %known[w], %edge[x, y] -> [y] : !state, !graph -> !state
    %next = tl.add boolean %source, %further : !state
    tl.yield %next : !state
  }
  return %all : !state
}

// -----

!state = tensor<8xi1>
!graph = tensor<8x8xi1>
func.func @small_graph(%pairs: tensor<9x2xi32>, %matrix: !graph, %source: !state) -> !state {
  %edge = tl.tuples boolean %pairs : tensor<9x2xi32> -> !graph
  %none = tl.zero boolean : !state
  // expected-remark @+1 {{missed: no semi-naive: the graph is small enough to sweep}}
  %all, %settled = tl.fixpoint (boolean %known = %none) : !state {
    %further = tl.contract boolean %known[x], %edge[x, y] -> [y] : !state, !graph -> !state
    %next = tl.add boolean %source, %further : !state
    tl.yield %next : !state
  }
  return %all : !state
}

// -----

// The Boolean algebra upside down. Its absent facts are true, so a Boolean operand is no mask in it.
tl.semiring @dual : i1 laws [commutative, distributive, idempotent, absorptive] zero {
  %z = arith.constant true
  tl.yield %z : i1
} one {
  %o = arith.constant false
  tl.yield %o : i1
} add {
^bb0(%a: i1, %b: i1):
  %s = arith.andi %a, %b : i1
  tl.yield %s : i1
} multiply {
^bb0(%a: i1, %b: i1):
  %s = arith.ori %a, %b : i1
  tl.yield %s : i1
}

!state = tensor<1000xi1>
!graph = tensor<1000x1000xi1>
func.func @semiring_over_i1(%pairs: tensor<3000x2xi32>, %source: !state) -> !state {
  %edge = tl.tuples boolean %pairs : tensor<3000x2xi32> -> !graph
  %none = tl.zero @dual : !state
  // expected-remark @+1 {{missed: no semi-naive: a semiring over i1 has no masks}}
  %all, %settled = tl.fixpoint (@dual %known = %none) : !state {
    %further = tl.contract @dual %known[x], %edge[x, y] -> [y] : !state, !graph -> !state
    %next = tl.add @dual %source, %further : !state
    tl.yield %next : !state
  }
  return %all : !state
}
