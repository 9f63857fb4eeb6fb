// RUN: %gives-results
// A counter over pairs gains one fact a sweep, for more sweeps than the default cap.

func.func @main() -> (
    tensor<i32> {tl.name = "reached"},
    tensor<i1> {tl.check = "settled"}) {
  %start = tl.one boolean : tensor<i1>
  %first = tl.write boolean %start[] to [0, 0] : tensor<i1> -> tensor<102x102xi1>
  %all, %settled = tl.fixpoint (%known = %first) : tensor<102x102xi1> {
    %line = tl.reshape %known : tensor<102x102xi1> -> tensor<10404xi1>
    %shifted = tl.read boolean [k] from %line[k - 1] : tensor<10404xi1> -> tensor<10404xi1>
    %pairs = tl.reshape %shifted : tensor<10404xi1> -> tensor<102x102xi1>
    %next = tl.add boolean %first, %pairs : tensor<102x102xi1>
    tl.yield %next : tensor<102x102xi1>
  }
  // CHECK: reached: 10404
  %reached = tl.contract real %all[x, y] -> [] : tensor<102x102xi1> -> tensor<i32>

  return %reached, %settled : tensor<i32>, tensor<i1>
}
