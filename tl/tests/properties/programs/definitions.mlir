tl.semiring @gf2 : i1 laws [commutative, distributive] zero {
  %false = arith.constant false
  tl.yield %false : i1
} one {
  %true = arith.constant true
  tl.yield %true : i1
} add {
^bb0(%a: i1, %b: i1):
  %sum = arith.xori %a, %b : i1
  tl.yield %sum : i1
} multiply {
^bb0(%a: i1, %b: i1):
  %product = arith.andi %a, %b : i1
  tl.yield %product : i1
}

// Its zero is true.
tl.semiring @dual : i1 laws [commutative, distributive, absorptive] zero {
  %true = arith.constant true
  tl.yield %true : i1
} one {
  %false = arith.constant false
  tl.yield %false : i1
} add {
^bb0(%a: i1, %b: i1):
  %sum = arith.andi %a, %b : i1
  tl.yield %sum : i1
} multiply {
^bb0(%a: i1, %b: i1):
  %product = arith.ori %a, %b : i1
  tl.yield %product : i1
}

// 2 x 2 matrices of sets, a nibble for each entry. They do not commute.
tl.semiring @matrices : i16 laws [distributive, idempotent] zero {
  %empty = arith.constant 0 : i16
  tl.yield %empty : i16
} one {
  %identity = arith.constant 0xF00F : i16
  tl.yield %identity : i16
} add {
^bb0(%a: i16, %b: i16):
  %union = arith.ori %a, %b : i16
  tl.yield %union : i16
} multiply {
^bb0(%a: i16, %b: i16):
  %nibble = arith.constant 4 : i16
  %byte = arith.constant 8 : i16
  %column = arith.constant 0x0F0F : i16
  %row = arith.constant 0x00FF : i16
  %across = arith.constant 0x0011 : i16
  %down = arith.constant 0x0101 : i16
  %left = arith.andi %a, %column : i16
  %shifted = arith.shrui %a, %nibble : i16
  %right = arith.andi %shifted, %column : i16
  %top = arith.andi %b, %row : i16
  %bottom = arith.shrui %b, %byte : i16
  %lefts = arith.muli %left, %across : i16
  %rights = arith.muli %right, %across : i16
  %tops = arith.muli %top, %down : i16
  %bottoms = arith.muli %bottom, %down : i16
  %first = arith.andi %lefts, %tops : i16
  %second = arith.andi %rights, %bottoms : i16
  %product = arith.ori %first, %second : i16
  tl.yield %product : i16
}

// The product is the first factor that is not 1, so not even its zero annihilates.
tl.semiring @lawless : i32 laws [] zero {
  %zero = arith.constant 0 : i32
  tl.yield %zero : i32
} one {
  %one = arith.constant 1 : i32
  tl.yield %one : i32
} add {
^bb0(%a: i32, %b: i32):
  %sum = arith.addi %a, %b : i32
  tl.yield %sum : i32
} multiply {
^bb0(%a: i32, %b: i32):
  %one = arith.constant 1 : i32
  %skip = arith.cmpi eq, %a, %one : i32
  %product = arith.select %skip, %b, %a : i32
  tl.yield %product : i32
}

tl.semiring @widest : f32 laws [commutative, distributive, absorptive] zero {
  %least = arith.constant 0xFF800000 : f32
  tl.yield %least : f32
} one {
  %greatest = arith.constant 0x7F800000 : f32
  tl.yield %greatest : f32
} add {
^bb0(%a: f32, %b: f32):
  %wider = arith.maximumf %a, %b : f32
  tl.yield %wider : f32
} multiply {
^bb0(%a: f32, %b: f32):
  %narrower = arith.minimumf %a, %b : f32
  tl.yield %narrower : f32
}

// The greatest key, and the number of the cells that are marked.
tl.reducer @census identity {
  %least = arith.constant -128 : i8
  %none = arith.constant 0 : i32
  tl.yield %least, %none : i8, i32
} lift {
^bb0(%key: i8, %marked: i1):
  %count = arith.extui %marked : i1 to i32
  tl.yield %key, %count : i8, i32
} combine {
^bb0(%key: i8, %count: i32, %other_key: i8, %other_count: i32):
  %greatest = arith.maxsi %key, %other_key : i8
  %total = arith.addi %count, %other_count : i32
  tl.yield %greatest, %total : i8, i32
} finalize {
^bb0(%key: i8, %count: i32):
  %one = arith.constant 1 : i32
  %odd = arith.trunci %count : i32 to i1
  %next = arith.addi %count, %one : i32
  tl.yield %key, %odd, %next : i8, i1, i32
}
