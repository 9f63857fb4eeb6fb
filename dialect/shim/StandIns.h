//===- StandIns.h - Open dialects for the ops that we emit ------*- C++ -*-===//
//
// No distribution has the libraries of StableHLO and Shardy, so their ops are
// built in generic form. A host that has the real dialect keeps it; any other
// gets a stand-in of the same name that lets every op and attribute through.
//
//===----------------------------------------------------------------------===//

#ifndef TL_STAND_INS_H
#define TL_STAND_INS_H

namespace mlir {
class DialectRegistry;
class MLIRContext;
} // namespace mlir

namespace mlir::tl {

/// Has each context of the registry register a stand-in for what it lacks, so that it can parse our output.
void offerStandIns(DialectRegistry &registry);

/// Loads the context's own `stablehlo` and `sdy`, or else their stand-ins.
void loadEmittedDialects(MLIRContext *context);

} // namespace mlir::tl

#endif // TL_STAND_INS_H
