// RUN: %gives-results
// The zero of an algebra wins against any infinity or NaN.

func.func @main() -> (
    tensor<3xf32> {tl.name = "cheapest"},
    tensor<3xf32> {tl.name = "best"},
    tensor<3xf32> {tl.name = "evidence"},
    tensor<3xf32> {tl.name = "either"},
    tensor<2xf32> {tl.name = "false_facts"},
    tensor<2xf32> {tl.name = "absent_facts"},
    tensor<3xf32> {tl.name = "no_ways"}) {
  %a = tl.constant dense<[0x7F800000, 0xFF800000, 0x7FC00000]> : tensor<3xf32>
  %b = tl.constant dense<[0xFF800000, 0x7F800000, 1.0]> : tensor<3xf32>
  // CHECK: cheapest: inf inf inf
  %cheapest = tl.join min_plus %a[i], %b[i] -> [i] : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  // CHECK: best: -inf -inf -inf
  %best = tl.join max_plus %a[i], %b[i] -> [i] : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  // CHECK: evidence: -inf -inf -inf
  %evidence = tl.join log %a[i], %b[i] -> [i] : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>
  // CHECK: either: -inf -inf 1
  %either = tl.add min_plus %a, %b : tensor<3xf32>

  %wild = tl.constant dense<[0x7F800000, 2.0, 0x7FC00000]> : tensor<3xf32>
  %edge = tl.constant dense<[[false, true, false], [true, true, false]]> : tensor<2x3xi1>
  // CHECK: false_facts: 2 inf
  %false_facts = tl.contract real %edge[i, j], %wild[j] -> [i] : tensor<2x3xi1>, tensor<3xf32> -> tensor<2xf32>

  %rows = tl.constant dense<[[0, 1], [1, 0]]> : tensor<2x2xi32>
  %values = tl.constant dense<[3.0, -1.0]> : tensor<2xf32>
  %listed = tl.tuples real %rows, %values : tensor<2x2xi32>, tensor<2xf32> -> tensor<2x3xf32>
  // CHECK: absent_facts: 6 -inf
  %absent_facts = tl.contract real %listed[i, j], %wild[j] -> [i] : tensor<2x3xf32>, tensor<3xf32> -> tensor<2xf32>

  %none = tl.zero counting : tensor<3xf32>
  // CHECK: no_ways: 0 0 0
  %no_ways = tl.join counting %wild[i], %none[i] -> [i] : tensor<3xf32>, tensor<3xf32> -> tensor<3xf32>

  return %cheapest, %best, %evidence, %either, %false_facts, %absent_facts, %no_ways
      : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<2xf32>, tensor<2xf32>, tensor<3xf32>
}
