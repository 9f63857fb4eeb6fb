//===-- tl-c/Passes.h - C API for the tl passes -------------------*- C -*-===//

#ifndef TL_C_PASSES_H
#define TL_C_PASSES_H

#include "mlir-c/Pass.h"
#include "mlir-c/Support.h"
#include "tl-c/Version.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Adds each pass, and the pipeline `lower-tl-to-stablehlo`, to MLIR's global
/// registry. Only the first call does anything. That registry has no lock, so
/// make the call before any other thread parses a pipeline.
MLIR_CAPI_EXPORTED void tlRegisterPasses(void);

/// Appends `lower-tl-to-stablehlo` to a pass manager that runs on modules,
/// after calling `tlRegisterPasses`.
///
/// `options` are spelt as on the command line, such as `target=gpu
/// remarks=true`, and may be empty. On failure nothing is appended, and the
/// reason goes to `callback` unless that is null.
MLIR_CAPI_EXPORTED MlirLogicalResult
tlAddLoweringPipeline(MlirOpPassManager passManager, MlirStringRef options,
                      MlirStringCallback callback, void *userData);

#ifdef __cplusplus
}
#endif

#endif // TL_C_PASSES_H
