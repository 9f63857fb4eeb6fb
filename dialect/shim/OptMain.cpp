//===- OptMain.cpp - MLIR's opt driver ------------------------------------===//

#include "Shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"

int tlOptMain(int argc, char **argv, MlirStringRef version, MlirStringRef moreHelp) {
  llvm::cl::SetVersionPrinter([version](llvm::raw_ostream &out) { out << unwrap(version) << "\n"; });
  llvm::cl::extrahelp help(unwrap(moreHelp));
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  tlInsertDialects(wrap(&registry));
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Tensor Logic optimizer\n", registry));
}
