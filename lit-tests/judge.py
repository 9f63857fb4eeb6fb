"""Copies lowered modules from standard input to standard output, if jaxlib's StableHLO accepts them."""

import sys

from jaxlib.mlir import ir
from jaxlib.mlir._mlir_libs import _jax_mlir_ext
from jaxlib.mlir.dialects import sdy, stablehlo

text = sys.stdin.read()
registry = ir.DialectRegistry()
_jax_mlir_ext.register_dialects(registry)
with ir.Context() as context:
    context.append_dialect_registry(registry)
    stablehlo.register_dialect(context)
    sdy.register_dialect(context)
    context.load_all_available_dialects()
    for module in text.split("// -----"):
        ir.Module.parse(module).operation.verify()
if "custom_call" in text or "func.func" not in text:
    sys.exit("the module has a custom_call, or no function")
sys.stdout.write(text)
