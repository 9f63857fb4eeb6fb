// Lowers a module through the C API alone.
// usage: c-host MODULE-TEXT ANCHOR [OPTIONS], where the anchor is the op that the pass manager runs on.

#include "tl-c/Dialect.h"
#include "tl-c/Passes.h"

#include <stdio.h>

static void show(MlirStringRef text, void *file) { fwrite(text.data, 1, text.length, file); }

int main(int argc, char **argv) {
  MlirContext context = mlirContextCreate();
  MlirDialectHandle tl = mlirGetDialectHandle__tl__();
  mlirDialectHandleLoadDialect(tl, context);
  printf("// ");
  show(mlirDialectHandleGetNamespace(tl), stdout);
  printf(" %s\n", TL_VERSION_STRING);
  tlRegisterPasses();
  tlRegisterPasses();

  MlirPassManager manager = mlirPassManagerCreateOnOperation(context, mlirStringRefCreateFromCString(argv[2]));
  MlirOpPassManager passes = mlirPassManagerGetAsOpPassManager(manager);
  MlirStringRef options = argc > 3 ? mlirStringRefCreateFromCString(argv[3]) : mlirStringRefCreate(NULL, 0);
  if (mlirLogicalResultIsFailure(tlAddLoweringPipeline(passes, options, show, stderr))) {
    mlirPrintPassPipeline(passes, show, stdout);
    return mlirLogicalResultIsFailure(tlAddLoweringPipeline(passes, options, NULL, NULL)) ? 2 : 3;
  }

  MlirModule module = mlirModuleCreateParse(context, mlirStringRefCreateFromCString(argv[1]));
  if (mlirModuleIsNull(module) ||
      mlirLogicalResultIsFailure(mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(module))))
    return 1;
  mlirOperationPrint(mlirModuleGetOperation(module), show, stdout);
  mlirModuleDestroy(module);
  mlirPassManagerDestroy(manager);
  mlirContextDestroy(context);
  return 0;
}
