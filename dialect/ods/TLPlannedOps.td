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
