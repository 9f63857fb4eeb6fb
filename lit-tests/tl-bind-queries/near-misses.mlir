// RUN: tl-opt %s -split-input-file -verify-diagnostics --tl-bind-queries=remarks=true | FileCheck %s

// CHECK-NOT: tl.fixpoint {{.*}} : tensor<8x{{[if][0-9]+}}>

!m = tensor<8x8xi1>
!row = tensor<8xi1>
func.func @whole_is_returned(%edge: !m) -> (!row, !m) {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no bound query: the whole is used too}}
  %path, %settled = tl.fixpoint (boolean %known = %none) : !m {
    %longer = tl.contract boolean %known[x, y], %edge[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next : !m
  }
  %row = tl.read boolean [d0] from %path[0, d0] : !m -> !row
  return %row, %path : !row, !m
}

// -----

!m = tensor<8x8xi1>
!row = tensor<8xi1>
func.func @same_generation(%edge: !m) -> (!row, !m) {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no bound query: a term is not the state times a matrix, or times itself}}
  %path, %settled = tl.fixpoint (boolean %known = %none) : !m {
    %longer = tl.contract boolean %edge[a, x], %known[a, b], %edge[b, z] -> [x, z] : !m, !m, !m -> !m
    %next = tl.add boolean %edge, %longer : !m
    tl.yield %next : !m
  }
  %row = tl.read boolean [d0] from %path[0, d0] : !m -> !row
  return %row, %edge : !row, !m
}

// -----

!m = tensor<8x8xf32>
!row = tensor<8xf32>
func.func @doubling_counts_bracketings(%edge: !m) -> (!row, !m) {
  %none = tl.zero counting : !m
  // expected-remark @+1 {{missed: no bound query: a term is not the state times a matrix, or times itself}}
  %path, %settled = tl.fixpoint (counting %known = %none) : !m {
    %longer = tl.contract counting %known[x, y], %known[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add counting %edge, %longer : !m
    tl.yield %next : !m
  }
  %row = tl.read counting [d0] from %path[0, d0] : !m -> !row
  return %row, %edge : !row, !m
}

// -----

!m = tensor<8x8xf32>
!row = tensor<8xf32>
func.func @rows_may_cancel(%edge: !m) -> (!row, !m) {
  %none = tl.zero real : !m
  // expected-remark @+1 {{missed: no bound query: a part cannot tell whether the whole would settle}}
  %path, %settled = tl.fixpoint (real %known = %none) : !m {
    %longer = tl.contract real %known[x, y], %edge[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add real %edge, %longer : !m
    tl.yield %next : !m
  }
  %row = tl.read real [d0] from %path[0, d0] : !m -> !row
  return %row, %edge : !row, !m
}

// -----

!m = tensor<8x8xi1>
func.func @two_states_in_one_rule(%edge: !m) -> !m {
  %none = tl.zero boolean : !m
  // expected-remark @+1 {{missed: no bound query: one op uses several states}}
  %all:4 = tl.fixpoint (%odd = %none, %even = %none) : !m, !m {
    %after_even = tl.contract boolean %even[x, y], %edge[y, z] -> [x, z] : !m, !m -> !m
    %after_odd = tl.contract boolean %odd[x, y], %edge[y, z] -> [x, z] : !m, !m -> !m
    %next = tl.add boolean %edge, %after_even : !m
    tl.yield %next, %after_odd : !m, !m
  }
  %ends = tl.contract boolean %all#0[x, y], %all#1[z, w] -> [y, w] : !m, !m -> !m
  return %ends : !m
}
