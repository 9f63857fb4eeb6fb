// A host's own `stablehlo` and `sdy`. They print as no stand-in does, which shows that they were used.

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

using namespace mlir;

namespace {
struct OwnDialect : Dialect {
  OwnDialect(StringRef name, MLIRContext *context, TypeID id) : Dialect(name, context, id) {
    allowUnknownOperations();
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return StringAttr::get(getContext(), "the host's " + getNamespace() + " attribute");
  }
};

struct DotGeneralOp : Op<DotGeneralOp> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DotGeneralOp)
  using Op::Op;
  static constexpr StringLiteral getOperationName() { return "stablehlo.dot_general"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  void print(OpAsmPrinter &printer) {
    printer << " of the host";
    printer.printOptionalAttrDict((*this)->getAttrs());
  }
};

struct Stablehlo : OwnDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Stablehlo)
  static constexpr StringLiteral getDialectNamespace() { return "stablehlo"; }
  explicit Stablehlo(MLIRContext *context) : OwnDialect(getDialectNamespace(), context, resolveTypeID()) {
    addOperations<DotGeneralOp>();
  }
};

struct Sdy : OwnDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Sdy)
  static constexpr StringLiteral getDialectNamespace() { return "sdy"; }
  explicit Sdy(MLIRContext *context) : OwnDialect(getDialectNamespace(), context, resolveTypeID()) {}
};

void insertOwnDialects(DialectRegistry *registry) { registry->insert<func::FuncDialect, Stablehlo, Sdy>(); }
} // namespace

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "own", "1", insertOwnDialects};
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  insertOwnDialects(&registry);
  return asMainReturnCode(MlirOptMain(argc, argv, "A host with its own dialects", registry));
}
