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
