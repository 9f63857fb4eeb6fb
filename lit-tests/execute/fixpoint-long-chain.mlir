// RUN: %gives-results
// A chain of 1,500 nodes takes as many sweeps.

func.func @main() -> (
    tensor<i32> {tl.name = "reached"},
    tensor<i1> {tl.check = "settled"}) {
  %from = tl.iota along 0 : tensor<1499x1xi32>
  %step = tl.one real : tensor<1499x1xi32>
  %to = tl.add real %from, %step : tensor<1499x1xi32>
  %links = tl.concat %from, %to along 1 : tensor<1499x1xi32>, tensor<1499x1xi32> -> tensor<1499x2xi32>
  %edge = tl.tuples boolean %links : tensor<1499x2xi32> -> tensor<1500x1500xi1>
  %first = tl.read boolean [y] from %edge[0, y] : tensor<1500x1500xi1> -> tensor<1500xi1>
  %none = tl.zero boolean : tensor<1500xi1>
  %all, %settled = tl.fixpoint (%known = %none) : tensor<1500xi1> {
    %further = tl.contract boolean %known[x], %edge[x, y] -> [y] : tensor<1500xi1>, tensor<1500x1500xi1> -> tensor<1500xi1>
    %next = tl.add boolean %first, %further : tensor<1500xi1>
    tl.yield %next : tensor<1500xi1>
  }
  // CHECK: reached: 1499
  %reached = tl.contract real %all[x] -> [] : tensor<1500xi1> -> tensor<i32>

  return %reached, %settled : tensor<i32>, tensor<i1>
}
