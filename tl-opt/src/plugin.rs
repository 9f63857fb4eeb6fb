//! The entry points that `mlir-opt --load-dialect-plugin` and `--load-pass-plugin` look for.

use tl_dialect::{DialectCallback, PluginInfo};

use crate::c_api::tlRegisterPasses;

/// Gives the host the dialect.
#[unsafe(no_mangle)]
pub extern "C" fn mlirGetDialectPluginInfo() -> PluginInfo<DialectCallback> {
    PluginInfo::dialects()
}

/// Gives the host each pass and the pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn mlirGetPassPluginInfo() -> PluginInfo<extern "C" fn()> {
    PluginInfo::new(tlRegisterPasses)
}
