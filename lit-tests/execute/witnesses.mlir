// RUN: %gives-results
// A count of witnesses never wraps to false, and an atom on fresh indices only counts in a sum.

func.func @main() -> (
    tensor<2x2xi1> {tl.name = "of_256"},
    tensor<2x2xi1> {tl.name = "of_65536"},
    tensor<3xi1> {tl.name = "unchanged"},
    tensor<3xf32> {tl.name = "doubled"}) {
  %byte = tl.constant dense<true> : tensor<2x256xi1>
  // CHECK: of_256: 0 1 0 1
  %of_256 = tl.contract boolean %byte[x, y], %byte[z, y] -> [x, z] : tensor<2x256xi1>, tensor<2x256xi1> -> tensor<2x2xi1>
  %word = tl.constant dense<true> : tensor<2x65536xi1>
  // CHECK: of_65536: 0 1 0 1
  %of_65536 = tl.contract boolean %word[x, y], %word[z, y] -> [x, z]
      : tensor<2x65536xi1>, tensor<2x65536xi1> -> tensor<2x2xi1>

  %set = tl.constant dense<[true, false, true]> : tensor<3xi1>
  %two = tl.constant dense<[[false, true], [true, false]]> : tensor<2x2xi1>
  // CHECK: unchanged: 0 2
  %unchanged = tl.contract boolean %set[x], %two[c, d] -> [x] : tensor<3xi1>, tensor<2x2xi1> -> tensor<3xi1>
  // CHECK: doubled: 2 0 2
  %doubled = tl.contract real %set[x], %two[c, d] -> [x] : tensor<3xi1>, tensor<2x2xi1> -> tensor<3xf32>

  return %of_256, %of_65536, %unchanged, %doubled : tensor<2x2xi1>, tensor<2x2xi1>, tensor<3xi1>, tensor<3xf32>
}
