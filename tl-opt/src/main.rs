//! `mlir-opt` with the `tl` dialect and its passes.

use std::ffi::CString;
use std::process::ExitCode;

fn main() -> ExitCode {
    tl_passes::register();
    // An argument of a process cannot hold a zero byte.
    let arguments = std::env::args_os().map(|argument| CString::new(argument.into_encoded_bytes()).unwrap_or_default());
    if tl_dialect::opt_main(&arguments.collect::<Vec<_>>()) == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
