//! One shared library that is both the plugin for `mlir-opt` and the C API, so that a host which uses
//! both has one dialect.

mod c_api;
mod plugin;
