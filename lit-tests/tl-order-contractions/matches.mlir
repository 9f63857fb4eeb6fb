// RUN: tl-opt %s --tl-order-contractions --tl-simplify | FileCheck %s
// RUN: tl-opt %s --tl-order-contractions --tl-simplify --tl-choose-forms=remarks=true 2>&1 | FileCheck %s --check-prefix FORM

// FORM: form: tensor<1000000x1000000xi1> is searched as a list of 5000000 tuples

!graph = tensor<1000000x1000000xi1>

// CHECK-LABEL: func.func @triangles
// CHECK: tl.match {{.*}} below 1000000 {{.*}} -> tensor<1000000xf32>
// CHECK: tl.gather {{.*}} : tensor<1000000x1000000xi1>, tensor<16384x2xi32> -> tensor<16384xi1>
// CHECK: %[[SUM:.*]] = tl.scatter
// CHECK-NEXT: tl.yield %[[SUM]]
func.func @triangles(%pairs: tensor<5000000x2xi32>) -> tensor<1000000xf32> {
  %edge = tl.tuples boolean sorted %pairs : tensor<5000000x2xi32> -> !graph loc("Edge")
  %count = tl.contract real %edge[x, y], %edge[y, z], %edge[x, z] -> [x] : !graph, !graph, !graph -> tensor<1000000xf32>
  return %count : tensor<1000000xf32>
}

// A result on the edges is added up by row, and is tuples again.
// CHECK-LABEL: func.func @common_neighbours
// CHECK: %[[EACH:.*]] = tl.match {{.*}} -> tensor<5000000xf32>
// CHECK: tl.tuples {{.*}} sorted %arg0, %[[EACH]]
func.func @common_neighbours(%pairs: tensor<5000000x2xi32>) -> tensor<1000000x1000000xf32> {
  %edge = tl.tuples boolean sorted %pairs : tensor<5000000x2xi32> -> !graph
  %count = tl.contract real %edge[x, y], %edge[x, z], %edge[y, z] -> [x, y]
      : !graph, !graph, !graph -> tensor<1000000x1000000xf32>
  return %count : tensor<1000000x1000000xf32>
}

// A path is summed one edge at a time.
// CHECK-LABEL: func.func @path
// CHECK-NOT: tl.match
func.func @path(%pairs: tensor<5000000x2xi32>) -> tensor<1000000xf32> {
  %edge = tl.tuples boolean sorted %pairs : tensor<5000000x2xi32> -> !graph
  %count = tl.contract real %edge[x, y], %edge[y, z] -> [x] : !graph, !graph -> tensor<1000000xf32>
  return %count : tensor<1000000xf32>
}

// Repeated facts would multiply the pairs.
// CHECK-LABEL: func.func @repeated
// CHECK: tl.distinct %arg0
// CHECK: tl.match boolean
func.func @repeated(%pairs: tensor<5000000x2xi32>) -> tensor<1000000xi1> {
  %edge = tl.tuples boolean %pairs : tensor<5000000x2xi32> -> !graph
  %found = tl.contract boolean %edge[x, y], %edge[y, z], %edge[x, z] -> [x] : !graph, !graph, !graph -> tensor<1000000xi1>
  return %found : tensor<1000000xi1>
}
