// RUN: %gives-results
// The planned ops on lists of coordinates, and on packed words.

func.func @main() -> (
    tensor<4x2xi32> {tl.name = "gathered"},
    tensor<3x2xi32> {tl.name = "scattered"},
    tensor<4x1xi32> {tl.name = "once"},
    tensor<2xui32> {tl.name = "words"},
    tensor<33xi1> {tl.name = "unpacked"}) {
  %m = tl.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %at = tl.constant dense<[[2], [-1], [2], [3]]> : tensor<4x1xi32>

  // CHECK: gathered: 5 6 1 2 5 6 5 6
  %gathered = tl.gather %m at %at : tensor<3x2xi32>, tensor<4x1xi32> -> tensor<4x2xi32>
  // CHECK: scattered: 0 0 0 0 10 12
  %scattered = tl.scatter real %gathered at %at : tensor<4x2xi32>, tensor<4x1xi32> -> tensor<3x2xi32>
  // CHECK: once: -1 2 -1 3
  %once = tl.distinct %at : tensor<4x1xi32>

  %members = tl.constant dense<[[0], [31], [32]]> : tensor<3x1xi32>
  %set = tl.tuples boolean sorted %members : tensor<3x1xi32> -> tensor<33xi1>
  %others = tl.not %set : tensor<33xi1>
  // CHECK: words: 2147483646 0
  %words = tl.pack %others : tensor<33xi1> -> tensor<2xui32>
  %bits = tl.constant dense<[2147483650, 1]> : tensor<2xui32>
  // CHECK: unpacked: 1 31 32
  %unpacked = tl.unpack %bits : tensor<2xui32> -> tensor<33xi1>

  return %gathered, %scattered, %once, %words, %unpacked
      : tensor<4x2xi32>, tensor<3x2xi32>, tensor<4x1xi32>, tensor<2xui32>, tensor<33xi1>
}
