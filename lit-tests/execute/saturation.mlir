// RUN: %gives-results
// Integer costs and counts stop at the end of their type, while `real` wraps.

func.func @main() -> (
    tensor<6xi32> {tl.name = "costs"},
    tensor<3xi8> {tl.name = "gains"},
    tensor<3xui8> {tl.name = "counts"},
    tensor<ui8> {tl.name = "total"},
    tensor<3xui8> {tl.name = "wrapped"}) {
  %a = tl.constant dense<[2147483647, 2147483647, 2147483647, 2000000000, -2000000000, 7]> : tensor<6xi32>
  %b = tl.constant dense<[1, -5, 2147483647, 2000000000, -2000000000, -9]> : tensor<6xi32>
  // CHECK: costs: 2147483647 2147483647 2147483647 2147483647 -2147483648 -2
  %costs = tl.join min_plus %a[i], %b[i] -> [i] : tensor<6xi32>, tensor<6xi32> -> tensor<6xi32>

  %c = tl.constant dense<[-128, -128, 100]> : tensor<3xi8>
  %d = tl.constant dense<[5, 127, 100]> : tensor<3xi8>
  // CHECK: gains: -128 -128 127
  %gains = tl.join max_plus %c[i], %d[i] -> [i] : tensor<3xi8>, tensor<3xi8> -> tensor<3xi8>

  %n = tl.constant dense<[15, 16, 200]> : tensor<3xui8>
  // CHECK: counts: 225 255 255
  %counts = tl.join counting %n[i], %n[i] -> [i] : tensor<3xui8>, tensor<3xui8> -> tensor<3xui8>
  // CHECK: total: 255
  %total = tl.project counting %counts[i] -> [] : tensor<3xui8> -> tensor<ui8>
  // CHECK: wrapped: 225 0 64
  %wrapped = tl.join real %n[i], %n[i] -> [i] : tensor<3xui8>, tensor<3xui8> -> tensor<3xui8>

  return %costs, %gains, %counts, %total, %wrapped : tensor<6xi32>, tensor<3xi8>, tensor<3xui8>, tensor<ui8>, tensor<3xui8>
}
