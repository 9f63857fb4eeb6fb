// RUN: %gives-results
// The mix of 0 is 0, so these are the top bytes of the first outputs of SplitMix64 from the state 0:
// 0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4 and 0x06C45D188009454F.

func.func @main() -> (
    tensor<3xui8> {tl.name = "bytes"}) {
  %seed = tl.constant dense<0> : tensor<ui64>
  %noise = tl.random %seed : tensor<ui64> -> tensor<3xbf16>
  %range = tl.constant dense<256.0> : tensor<bf16>
  %scaled = tl.join real %noise[i], %range[] -> [i] : tensor<3xbf16>, tensor<bf16> -> tensor<3xbf16>
  // CHECK: bytes: 226 110 6
  %bytes = tl.convert %scaled : tensor<3xbf16> -> tensor<3xui8>

  return %bytes : tensor<3xui8>
}
