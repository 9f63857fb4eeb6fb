//===- OptMain.cpp - MLIR's opt driver ------------------------------------===//

#include "Shim.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int tlOptMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  tlInsertDialects(wrap(&registry));
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "Tensor Logic optimizer\n", registry));
}
