//! The LLVM that the build uses.

/// Its version, such as `22.1.8`.
pub const VERSION: &str = env!("TL_LLVM_VERSION");
/// Its programs.
pub const BIN: &str = env!("TL_LLVM_BIN");
/// Its headers and TableGen files.
pub const INCLUDE: &str = env!("TL_LLVM_INCLUDE");
/// Its libraries.
pub const LIB: &str = env!("TL_LLVM_LIB");
