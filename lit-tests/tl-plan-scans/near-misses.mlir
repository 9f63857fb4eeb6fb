// RUN: tl-opt %s -split-input-file -verify-diagnostics --tl-plan-scans=remarks=true | FileCheck %s

// CHECK-NOT: tl.scan

!row = tensor<64xf32>
func.func @given_sweeps(%input: !row) -> !row {
  // expected-remark @+1 {{missed: no scan: the number of sweeps is given}}
  %all, %settled = tl.fixpoint (%h = %input) sweeps 3 : !row {
    %one = tl.read real [d0] from %h[d0 - 1] : !row -> !row
    %other = tl.read real [d0] from %h[d0 - 2] : !row -> !row
    %next = tl.add real %one, %other : !row
    tl.yield %next : !row
  }
  return %all : !row
}

// -----

!row = tensor<64xf32>
func.func @both_ways(%input: !row) -> !row {
  // expected-remark @+1 {{missed: no scan: a step reads both earlier and later steps}}
  %all, %settled = tl.fixpoint (%h = %input) : !row {
    %one = tl.read real [d0] from %h[d0 - 1] : !row -> !row
    %other = tl.read real [d0] from %h[d0 + 1] : !row -> !row
    %next = tl.add real %one, %other : !row
    tl.yield %next : !row
  }
  return %all : !row
}

// -----

!row = tensor<64xf32>
func.func @own_step(%input: !row) -> !row {
  // expected-remark @+1 {{missed: no scan: a step depends on itself}}
  %all, %settled = tl.fixpoint (%h = %input) : !row {
    %one = tl.read real [d0] from %h[d0 - 1] : !row -> !row
    %other = tl.read real [d0] from %h[d0] : !row -> !row
    %next = tl.add real %one, %other : !row
    tl.yield %next : !row
  }
  return %all : !row
}

// -----

!row = tensor<64xf32>
func.func @fixed_step(%input: !row) -> !row {
  // expected-remark @+1 {{missed: no scan: a step reads other steps at no fixed distance}}
  %all, %settled = tl.fixpoint (%h = %input) : !row {
    %one = tl.read real [d0] from %h[d0 - 1] : !row -> !row
    %other = tl.read real [d0] from %h[0] : !row -> !row
    %next = tl.add real %one, %other : !row
    tl.yield %next : !row
  }
  return %all : !row
}

// -----

!row = tensor<64xf32>
func.func @stride(%input: !row) -> !row {
  // expected-remark @+1 {{missed: no scan: a step reads other steps at no fixed distance}}
  %all, %settled = tl.fixpoint (%h = %input) : !row {
    %one = tl.read real [d0] from %h[d0 - 1] : !row -> !row
    %other = tl.read real [d0] from %h[d0 floordiv 2] : !row -> !row
    %next = tl.add real %one, %other : !row
    tl.yield %next : !row
  }
  return %all : !row
}

// -----

!row = tensor<64xf32>
func.func @long_lags(%input: !row) -> !row {
  // expected-remark @+1 {{missed: no scan: a few sweeps reach the last step}}
  %all, %settled = tl.fixpoint (%h = %input) : !row {
    %one = tl.read real [d0] from %h[d0 - 30] : !row -> !row
    %other = tl.read real [d0] from %h[d0 - 31] : !row -> !row
    %next = tl.add real %one, %other : !row
    tl.yield %next : !row
  }
  return %all : !row
}

// -----

!row = tensor<64xf32>
func.func @no_shift(%input: !row) -> !row {
  // expected-remark @+1 {{missed: no scan: no index is shifted}}
  %all, %settled = tl.fixpoint (%h = %input) : !row {
    %one = tl.read real [d0] from %h[d0] : !row -> !row
    %other = tl.read real [d0] from %h[d0] : !row -> !row
    %next = tl.add real %one, %other : !row
    tl.yield %next : !row
  }
  return %all : !row
}
