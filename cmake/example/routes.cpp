//===- routes.cpp - A compiler that embeds tl -----------------------------===//
//
// Its language is `func` with one built-in function, `@distances`. It writes
// that function as a naive recursion in tl ops, lets tl's pipeline find a better
// plan, and prints StableHLO.
//
//   routes roads.mlir ['target=gpu remarks=true']
//
//===----------------------------------------------------------------------===//

#include "tl-c/Dialect.h"
#include "tl-c/Passes.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace {

void insertTL(DialectRegistry &registry) {
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__tl__(), wrap(&registry));
}

/// Builds `path[x, z] = min(roads[x, z], min over y of roads[x, y] + path[y, z])`, to a fixpoint.
/// The names of ops and attributes are those of tl's ODS files.
Operation *buildDistances(OpBuilder &builder, Location here, Value roads) {
  auto matrix = cast<RankedTensorType>(roads.getType());
  int64_t towns = matrix.getDimSize(0);
  Type cube = matrix.clone({towns, towns, towns}), flag = matrix.clone({}, builder.getI1Type());
  StringAttr minPlus = builder.getStringAttr("min_plus");
  ArrayAttr xy = builder.getStrArrayAttr({"x", "y"}), yz = builder.getStrArrayAttr({"y", "z"}),
            xz = builder.getStrArrayAttr({"x", "z"}), xyz = builder.getStrArrayAttr({"x", "y", "z"});

  auto build = [&](StringRef name, ValueRange operands, Type type, ArrayRef<NamedAttribute> more) -> Value {
    OperationState state(here, name, operands, type, more);
    state.addAttribute("algebra", minPlus);
    return builder.create(state)->getResult(0);
  };

  OperationState loop(here, "tl.fixpoint", build("tl.zero", {}, matrix, {}), {matrix, flag});
  loop.addAttribute("algebras", builder.getArrayAttr(minPlus));
  loop.addRegion();
  Operation *fixpoint = builder.create(loop);

  Value known = builder.createBlock(&fixpoint->getRegion(0), {}, matrix, here)->getArgument(0);
  Value trips = build("tl.join", {roads, known}, cube,
                      {{"input_indices", builder.getArrayAttr({xy, yz})}, {"result_indices", xyz}});
  Value longer = build("tl.project", trips, matrix, {{"input_indices", xyz}, {"result_indices", xz}});
  Value next = build("tl.add", {roads, longer}, matrix, {});
  builder.create(OperationState(here, "tl.yield", next, {}));
  return fixpoint;
}

/// Runs before tl's pipeline: replaces each call of `@distances` by tl ops.
struct ExpandDistances : PassWrapper<ExpandDistances, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandDistances)

  void getDependentDialects(DialectRegistry &registry) const override { insertTL(registry); }

  void runOnOperation() override {
    getOperation().walk([&](func::CallOp call) {
      if (call.getCallee() != "distances")
        return;
      auto roads = call.getNumOperands() == 1 ? dyn_cast<RankedTensorType>(call.getOperand(0).getType())
                                              : nullptr;
      if (!roads || roads.getRank() != 2 || call.getNumResults() != 2) {
        call.emitError("@distances takes a matrix, and gives a matrix and a flag");
        return signalPassFailure();
      }
      OpBuilder builder(call);
      call->replaceAllUsesWith(buildDistances(builder, call.getLoc(), call.getOperand(0)));
      call.erase();
    });
  }
};

/// Runs after it: notes on the module how many loops the plan has.
struct CountLoops : PassWrapper<CountLoops, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CountLoops)

  void runOnOperation() override {
    int64_t loops = 0;
    getOperation().walk([&](Operation *op) { loops += op->getName().getStringRef() == "stablehlo.while"; });
    getOperation()->setAttr("routes.loops", Builder(&getContext()).getI64IntegerAttr(loops));
  }
};

} // namespace

int main(int argc, char **argv) {
  if (argc != 2 && argc != 3) {
    llvm::errs() << "usage: routes FILE [OPTIONS]\n";
    return 2;
  }
  DialectRegistry registry;
  registry.insert<func::FuncDialect>();
  MLIRContext context(registry);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);

  PassManager manager = PassManager::on<ModuleOp>(&context);
  manager.addPass(std::make_unique<ExpandDistances>());
  manager.addPass(createSymbolDCEPass());
  StringRef options = argc == 3 ? argv[2] : "";
  auto complain = [](MlirStringRef reason, void *) { llvm::errs() << "error: " << unwrap(reason) << "\n"; };
  if (failed(unwrap(tlAddLoweringPipeline(wrap(static_cast<OpPassManager *>(&manager)), wrap(options),
                                          complain, nullptr))))
    return 2;
  manager.addPass(std::make_unique<CountLoops>());

  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(argv[1], sources, &context);
  if (!module || failed(manager.run(*module)))
    return 1;
  module->print(llvm::outs());
  return 0;
}
