// The forms that passes choose. Each means the same as some arrangement of the other ops.

#ifndef TL_PLANNED_OPS_TD
#define TL_PLANNED_OPS_TD

include "TLBase.td"

def TL_ContractOp : TL_Op<"contract", [Pure]> {
  let summary = "A join and its projection in one step";
  let description = [{
    The `tl.project` of the `tl.join` of the operands, computed without the joint tensor. The sum is
    taken in the algebra after `fold` if there is one.

    ```mlir
    %product = tl.contract min_plus %a[i, k], %b[k, j] -> [i, j]
        : tensor<2x3xf32>, tensor<3x4xf32> -> tensor<2x4xf32>
    ```

    - `contract_c1`: every index of the result is an index of an operand.
    - The operands satisfy `join_c3` and `join_c4`.
  }];
  let arguments = (ins TL_Algebra:$algebra, Variadic<AnyRankedTensor>:$inputs,
                       TL_IndexLists:$input_indices, TL_Indices:$result_indices,
                       OptionalAttr<TL_Algebra>:$fold_algebra);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    custom<Algebra>($algebra) custom<IndexedOperands>($inputs, $input_indices)
    `->` custom<Indices>($result_indices) (`fold` custom<Algebra>($fold_algebra)^)?
    attr-dict `:` type($inputs) `->` type($result)
  }];
}

def TL_ClosureOp : TL_Op<"closure", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "The transitive closure of a matrix";
  let description = [{
    The sum of all powers `E + E E + E E E + ...` of the matrix `E` in the last two axes, for each
    position of the axes before them. `settled` is false, and the result unspecified, if a cycle
    improves on the semiring's one, as a negative cycle does in `min_plus`, or if a cell overflows.

    ```mlir
    %path, %settled = tl.closure boolean %edge : tensor<4x4xi1>, tensor<i1>
    ```

    - `closure_c1`: the operand has at least two axes, and the last two have one size.
    - `closure_c2`: the semiring is distributive and idempotent.
    - `closure_c3`: `settled` is a `tensor<i1>`.
  }];
  let arguments = (ins TL_Algebra:$algebra, AnyRankedTensor:$input);
  let results = (outs AnyRankedTensor:$result, AnyRankedTensor:$settled);
  let assemblyFormat = [{
    custom<Algebra>($algebra) $input attr-dict `:` type($result) `,` type($settled)
  }];
}

def TL_GatherOp : TL_Op<"gather", [Pure]> {
  let summary = "The rows of a tensor at some coordinates";
  let description = [{
    Row `r` of the result is the part of the operand whose first axes are at row `r` of
    `coordinates`. A coordinate outside its axis counts as the nearest one inside.

    ```mlir
    %sent = tl.gather %features at %sources : tensor<4x8xf32>, tensor<9x1xi32> -> tensor<9x8xf32>
    ```

    - `gather_c1`: `coordinates` is a matrix of `i32` with a column for each of some first axes of
      the operand, and the result has a row for each of its rows, then the operand's other axes.
    - `gather_c2`: none of those first axes is empty.
  }];
  let arguments = (ins AnyRankedTensor:$input, AnyRankedTensor:$coordinates);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    $input `at` $coordinates attr-dict `:` type($input) `,` type($coordinates) `->` type($result)
  }];
}

def TL_ScatterOp : TL_Op<"scatter", [Pure]> {
  let summary = "Adds rows into a tensor at some coordinates";
  let description = [{
    The result starts as zeros, and row `r` of the operand is added, in the algebra, to the part
    whose first axes are at row `r` of `coordinates`. A row with a coordinate outside its axis is
    dropped.

    ```mlir
    %sums = tl.scatter real %sent at %targets : tensor<9x8xf32>, tensor<9x1xi32> -> tensor<4x8xf32>
    ```

    - `scatter_c1`: the operand has the type of the `tl.gather` of the result at the coordinates.
  }];
  let arguments = (ins TL_Algebra:$algebra, AnyRankedTensor:$input, AnyRankedTensor:$coordinates);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = [{
    custom<Algebra>($algebra) $input `at` $coordinates attr-dict
    `:` type($input) `,` type($coordinates) `->` type($result)
  }];
}

def TL_DistinctOp : TL_Op<"distinct", [Pure, AllTypesMatch<["input", "result"]>]> {
  let summary = "Sorts coordinates and blanks their repeats";
  let description = [{
    The rows in lexicographic order, with -1 in every column of a row that equals the one before.
    It lets a sum count each fact of a relation once.

    ```mlir
    %once = tl.distinct %pairs : tensor<9x2xi32>
    ```

    - `distinct_c1`: the operand is a matrix of `i32` with a column.
  }];
  let arguments = (ins AnyRankedTensor:$input);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

def TL_PackOp : TL_Op<"pack", [Pure]> {
  let summary = "Packs a relation 32 cells to a word";
  let description = [{
    Bit `c mod 32` of word `c floordiv 32` holds position `c` of the last axis. Spare bits are zero.

    ```mlir
    %words = tl.pack %edge : tensor<33x33xi1> -> tensor<33x2xui32>
    ```

    - `pack_c1`: the operand is a tensor of `i1` with an axis, and the result has its packed type.
  }];
  let arguments = (ins AnyRankedTensor:$input);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def TL_UnpackOp : TL_Op<"unpack", [Pure]> {
  let summary = "The relation that packed words hold";
  let description = [{
    The inverse of `tl.pack`. The spare bits of the operand must be zero.

    ```mlir
    %edge = tl.unpack %words : tensor<33x2xui32> -> tensor<33x33xi1>
    ```

    - `unpack_c1`: the result is a tensor of `i1` with an axis, and the operand has its packed type.
  }];
  let arguments = (ins AnyRankedTensor:$input);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

#endif // TL_PLANNED_OPS_TD
