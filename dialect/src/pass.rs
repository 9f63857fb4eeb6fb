//! Passes and pipelines that are written in Rust, and the hosts that run them.

use std::ffi::{CString, c_char, c_int, c_void};

use mlir_sys::MlirDialectRegistry;

use crate::ir::string_ref;
use crate::shim::{self, TlDescription, TlOption};
use crate::{Op, Refusal};

/// An option of a pass or a pipeline. Its value reaches Rust as text.
#[derive(Clone, Copy, Debug)]
pub struct PassOption {
    /// The name before the `=`.
    pub name: &'static str,
    /// Its line in `--help`.
    pub summary: &'static str,
    /// The value if none is given.
    pub initial: &'static str,
}

/// A pass over a module. It is a plain function, so MLIR may run it on any thread.
#[derive(Debug)]
pub struct Pass {
    /// The flag, without its dashes.
    pub argument: &'static str,
    /// Its line in `--help`.
    pub summary: &'static str,
    /// Its options.
    pub options: &'static [PassOption],
    /// Rewrites a verified module, given a value for each option.
    pub run: for<'c> fn(Op<'c>, &[&str]) -> Result<(), Refusal<'c>>,
}

/// A named sequence of passes.
#[derive(Debug)]
pub struct Pipeline {
    /// The flag, without its dashes.
    pub argument: &'static str,
    /// Its line in `--help`.
    pub summary: &'static str,
    /// Its options.
    pub options: &'static [PassOption],
    /// The passes in MLIR's pipeline syntax, given a value for each option; or what is wrong with those.
    pub expand: fn(&[&str]) -> Result<String, String>,
}

impl Pass {
    /// Adds the pass to MLIR's global registry. Call it once, before any thread runs a pipeline.
    pub fn register(&'static self) {
        register(shim::tlRegisterPass, self.argument, self.summary, self.options, std::ptr::from_ref(self).cast());
    }
}

impl Pipeline {
    /// Adds the pipeline to MLIR's global registry. Call it once, before any thread runs a pipeline.
    pub fn register(&'static self) {
        register(shim::tlRegisterPipeline, self.argument, self.summary, self.options, std::ptr::from_ref(self).cast());
    }
}

fn register(
    entry: unsafe extern "C" fn(*const TlDescription),
    argument: &'static str,
    summary: &'static str,
    options: &'static [PassOption],
    definition: *const c_void,
) {
    let raw = |option: &PassOption| TlOption {
        name: string_ref(option.name),
        summary: string_ref(option.summary),
        initial: string_ref(option.initial),
    };
    let options: Vec<_> = options.iter().map(raw).collect();
    let description = TlDescription {
        argument: string_ref(argument),
        summary: string_ref(summary),
        options: options.as_ptr(),
        option_count: options.len(),
        definition,
    };
    // SAFETY: the shim copies the list; the strings and the definition are static.
    unsafe { entry(&description) }
}

/// Runs MLIR's `opt` driver with every upstream dialect and pass, `tl`, and the passes that have
/// been registered. Returns the exit status.
pub fn opt_main(arguments: &[CString]) -> i32 {
    // LLVM keeps pointers to the arguments until the process ends.
    let pointers = arguments.iter().map(|argument| argument.clone().into_raw()).chain([std::ptr::null_mut()]);
    let pointers: &mut [*mut c_char] = pointers.collect::<Vec<_>>().leak();
    // SAFETY: the list holds that many strings and then a null, and is never freed.
    unsafe { shim::tlOptMain(arguments.len() as c_int, pointers.as_mut_ptr()) }
}

/// What `mlir-opt` asks of a plugin: the layout of both `DialectPluginLibraryInfo` and `PassPluginLibraryInfo`.
#[derive(Debug)]
#[repr(C)]
pub struct PluginInfo<Callback> {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    callback: Callback,
}

impl<Callback> PluginInfo<Callback> {
    /// The reply of a plugin whose work is `callback`.
    pub fn new(callback: Callback) -> Self {
        let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
        Self { api_version: 1, name: c"tl".as_ptr(), version, callback }
    }
}

/// The callback of a dialect plugin.
pub type DialectCallback = unsafe extern "C" fn(MlirDialectRegistry);

impl PluginInfo<DialectCallback> {
    /// The reply that adds the dialects to the host's registry.
    pub fn dialects() -> Self {
        Self::new(shim::tlInsertDialects)
    }
}
