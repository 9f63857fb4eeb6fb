// The shortest distances, given the length of each road. The flag is false if a cycle is negative.
func.func private @distances(tensor<12x12xf32>) -> (tensor<12x12xf32>, tensor<i1>)

func.func @main(%roads: tensor<12x12xf32>) -> (tensor<12x12xf32>, tensor<i1>) {
  %km, %settled = call @distances(%roads) : (tensor<12x12xf32>) -> (tensor<12x12xf32>, tensor<i1>)
  return %km, %settled : tensor<12x12xf32>, tensor<i1>
}
