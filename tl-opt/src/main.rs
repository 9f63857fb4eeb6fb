//! `mlir-opt` with the `tl` dialect and its passes.

use std::ffi::CString;
use std::process::ExitCode;

const EXAMPLES: &str = "
EXAMPLES:
  tl-opt in.mlir --lower-tl-to-stablehlo -o out.mlir
  tl-opt in.mlir --lower-tl-to-stablehlo='target=gpu remarks=true'
  tl-opt in.mlir --tl-fuse-joins --tl-plan-closures --mlir-print-ir-after-all
  tl compile paths.tl -F facts --emit tl | tl-opt --lower-tl-to-stablehlo
";

fn main() -> ExitCode {
    tl_passes::register();
    // An argument of a process cannot hold a zero byte.
    let arguments = std::env::args_os().map(|argument| CString::new(argument.into_encoded_bytes()).unwrap_or_default());
    let mut arguments: Vec<_> = arguments.collect();
    // Unknown ops pass through, as they do in `tl`. It comes first so that the user's `=false` wins.
    arguments.insert(arguments.len().min(1), c"--allow-unregistered-dialect".into());
    let status = tl_dialect::opt_main("tl-opt", EXAMPLES, &arguments);
    if status == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
