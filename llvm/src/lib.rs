//! The folders of the LLVM that the build uses.

/// Its programs.
pub const BIN: &str = env!("TL_LLVM_BIN");
/// Its headers and TableGen files.
pub const INCLUDE: &str = env!("TL_LLVM_INCLUDE");
/// Its libraries.
pub const LIB: &str = env!("TL_LLVM_LIB");
