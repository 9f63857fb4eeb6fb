// RUN: tl-opt %s -split-input-file -verify-diagnostics --tl-plan-closures=remarks=true | FileCheck %s

// CHECK-NOT: tl.closure

!m = tensor<8x8xi1>
func.func @given_sweeps(%edge: !m) -> !m {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no closure: the number of sweeps is given}}
  %path, %settled = tl.fixpoint (boolean %known = %none) sweeps 3 : !m {
    %longer = tl.contract boolean %edge[x, y], %known[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next : !m
  }
  return %path : !m
}

// -----

!m = tensor<8x8xi1>
func.func @not_from_zero(%edge: !m) -> !m {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no closure: a state does not start from zero}}
  %path, %settled = tl.fixpoint (boolean %known = %edge) : !m {
    %longer = tl.contract boolean %edge[x, y], %known[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next : !m
  }
  return %path : !m
}

// -----

!m = tensor<8x8xi1>
func.func @same_generation(%edge: !m) -> !m {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no closure: a term is not the state times a matrix, or times itself}}
  %path, %settled = tl.fixpoint (boolean %known = %none) : !m {
    %longer = tl.contract boolean %edge[a, x], %known[a, b], %edge[b, z] -> [x, z] : !m, !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next : !m
  }
  return %path : !m
}

// -----

!m = tensor<8x8xi1>
func.func @atom_on_both_ends(%edge: !m) -> !m {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no closure: a term is not the state times a matrix, or times itself}}
  %path, %settled = tl.fixpoint (boolean %known = %none) : !m {
    %longer = tl.contract boolean %edge[x, y], %known[y, z], %edge[z, x] -> [x, z] : !m, !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next : !m
  }
  return %path : !m
}

// -----

!m = tensor<8x8xi1>
func.func @transposed_state(%edge: !m) -> !m {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no closure: a term is not the state times a matrix, or times itself}}
  %path, %settled = tl.fixpoint (boolean %known = %none) : !m {
    %longer = tl.contract boolean %edge[x, y], %known[z, y] -> [x, z] : !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next : !m
  }
  return %path : !m
}

// -----

!m = tensor<8x8xf32>
func.func @counting(%edge: !m) -> !m {
  %none = tl.zero counting : !m
  // expected-remark @+1 {{missed: no closure: the addition is not idempotent}}
  %path, %settled = tl.fixpoint (counting %known = %none) : !m {
    %longer = tl.contract counting %edge[x, y], %known[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add counting %edge, %longer : !m
    tl.yield %next : !m
  }
  return %path : !m
}

// -----

!m = tensor<512x512xi1>
!state = tensor<512xi1>
func.func @one_source(%edge: !m, %source: !state) -> !state {
  %none = tl.zero boolean : !state
  // expected-remark @+1 {{missed: no closure: the state is not a matrix}}
  %reach, %settled = tl.fixpoint (%known = %none) : !state {
    %further = tl.contract boolean %known[y], %edge[y, z] -> [z] : !state, !m -> !state
    %next = tl.add boolean %source, %further : !state
    tl.yield %next : !state
  }
  return %reach : !state
}

// -----

!m = tensor<512x512xi1>
!state = tensor<4x512xi1>
func.func @few_sources(%edge: !m, %source: !state) -> !state {
  %none = tl.zero boolean : !state
  // expected-remark @+1 {{missed: no closure: it would be far larger than the state}}
  %reach, %settled = tl.fixpoint (%known = %none) : !state {
    %further = tl.contract boolean %known[s, y], %edge[y, z] -> [s, z] : !state, !m -> !state
    %next = tl.add boolean %source, %further : !state
    tl.yield %next : !state
  }
  return %reach : !state
}

// -----

!m = tensor<50000x50000xi1>
!state = tensor<50000x50000xi1>
func.func @few_tuples(%pairs: tensor<60000x2xi32>, %source: !state) -> !state {
  %edge = tl.tuples boolean %pairs : tensor<60000x2xi32> -> !m
  %none = tl.zero boolean : !state
  // expected-remark @+1 {{missed: no closure: sweeps over the tuples should cost less}}
  %reach, %settled = tl.fixpoint (%known = %none) : !state {
    %further = tl.contract boolean %known[s, y], %edge[y, z] -> [s, z] : !state, !m -> !state
    %next = tl.add boolean %source, %further : !state
    tl.yield %next : !state
  }
  return %reach : !state
}
