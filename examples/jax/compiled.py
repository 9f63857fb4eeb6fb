"""Calls the StableHLO that `tl compile` writes from JAX, as one op that `jax.jit` compiles with the rest."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import func
from jax.interpreters import mlir

ELEMENTS = {"i1": "bool", "i": "int", "ui": "uint", "f": "float", "bf": "bfloat"}


def array_type(tensor: Any) -> Any:
    name = str(tensor.element_type)
    kind = name.rstrip("0123456789")
    return jax.core.ShapedArray(tensor.shape, ELEMENTS.get(name) or ELEMENTS[kind] + name.removeprefix(kind))


def load(text: str) -> Any:
    """The module's `@main`, as a function from its arguments to its results."""
    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        results = [array_type(result) for result in ir.SymbolTable(module.operation)["main"].type.results]

    def lower(context: Any, *arguments: Any) -> Any:
        host = context.module_context
        name = mlir.merge_mlir_modules(host.module, "tl", ir.Module.parse(text), dst_symtab=host.symbol_table)
        return func.CallOp(host.symbol_table[name], list(arguments)).results

    call = Primitive("tl")
    call.multiple_results = True
    call.def_abstract_eval(lambda *_: results)
    mlir.register_lowering(call, lower)
    return jax.jit(call.bind)


def differentiable(text: str) -> Callable[..., jax.Array]:
    """The scalar named in `--grad`, as a function that JAX can differentiate by the arguments named in `--wrt`.

    If a check fails, as when a recursion does not settle, it and its gradients are NaN.
    """
    with mlir.make_ir_context():
        module = ir.Module.parse(text)
        main = ir.SymbolTable(module.operation)["main"]
        argument_names, result_names = (
            [port["tl.name"].value if "tl.check" not in port else "" for port in main.attributes[side]]
            for side in ("arg_attrs", "res_attrs")
        )
        attributes = module.operation.attributes
        scalar = attributes["tl.objective"].value if "tl.objective" in attributes else None
    if scalar not in result_names:
        raise ValueError("compile the program with --grad of a scalar that is one of its results")
    call = load(text)

    def forward(*arguments: jax.Array) -> tuple[jax.Array, list[jax.Array | None]]:
        results = list(zip(result_names, call(*arguments), strict=True))
        is_sound = jnp.array([flag for name, flag in results if not name]).all()
        named = {name: jnp.where(is_sound, cells, jnp.nan) for name, cells in results if name}
        return named[scalar], [named.get(f"grad_{name}") for name in argument_names]

    def backward(gradients: list[jax.Array | None], weight: jax.Array) -> tuple[jax.Array | None, ...]:
        return tuple(None if gradient is None else weight * gradient for gradient in gradients)

    function: Any = jax.custom_vjp(lambda *arguments: forward(*arguments)[0])
    function.defvjp(forward, backward)
    return lambda **arguments: function(*(arguments[name] for name in argument_names))
