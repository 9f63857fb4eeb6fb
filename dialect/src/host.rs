//! The programs that run the dialect: our `opt` tool, and hosts that load it as a plugin.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::io::Write;

use mlir_sys::MlirDialectRegistry;

use crate::ir::string_ref;
use crate::shim;

type GetVersion = unsafe extern "C" fn(major: &mut c_uint, minor: &mut c_uint, patch: &mut c_uint);

unsafe extern "C" {
    fn LLVMGetVersion(major: &mut c_uint, minor: &mut c_uint, patch: &mut c_uint);
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<GetVersion>;
}

/// A release of LLVM, whose number MLIR shares.
#[derive(Clone, Copy, Default)]
struct Version {
    major: c_uint,
    minor: c_uint,
    patch: c_uint,
}

impl Version {
    fn ask(get: GetVersion) -> Self {
        let mut version = Self::default();
        // SAFETY: the function only writes the three numbers.
        unsafe { get(&mut version.major, &mut version.minor, &mut version.patch) };
        version
    }

    /// LLVM's symbols carry their release, so a direct call reaches the library that we were linked to.
    fn ours() -> Self {
        Self::ask(LLVMGetVersion)
    }

    /// A search of the whole process finds the LLVM that was loaded first, which is the host's.
    fn of_host() -> Option<Self> {
        // SAFETY: a null library is `RTLD_DEFAULT`, and a symbol of this name has this type.
        unsafe { dlsym(std::ptr::null_mut(), c"LLVMGetVersion".as_ptr()) }.map(Self::ask)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// The versions of `tl` and of the MLIR that it runs on, as in `0.1.0 (MLIR 22.1.8)`.
pub fn version() -> String {
    format!("{} (MLIR {})", env!("CARGO_PKG_VERSION"), Version::ours())
}

/// Runs MLIR's `opt` driver with every upstream dialect and pass, `tl`, and the passes that have
/// been registered. `more_help` ends its `--help`. Returns the exit status.
pub fn opt_main(name: &str, more_help: &'static str, arguments: &[CString]) -> i32 {
    // LLVM keeps pointers to the arguments and to both texts until the process ends.
    let pointers = arguments.iter().map(|argument| argument.clone().into_raw()).chain([std::ptr::null_mut()]);
    let pointers: &mut [*mut c_char] = pointers.collect::<Vec<_>>().leak();
    let version = string_ref(format!("{name} {}", version()).leak());
    // SAFETY: the list holds that many strings and then a null, and nothing is ever freed.
    unsafe { shim::tlOptMain(arguments.len() as c_int, pointers.as_mut_ptr(), version, string_ref(more_help)) }
}

/// What `mlir-opt` asks of a plugin: the layout of both `DialectPluginLibraryInfo` and `PassPluginLibraryInfo`.
#[derive(Debug)]
#[repr(C)]
pub struct PluginInfo<Callback> {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    callback: Option<Callback>,
}

impl<Callback> PluginInfo<Callback> {
    /// The reply of a plugin whose work is `callback`.
    ///
    /// A host with another release of MLIR would crash in it. Such a host gets no callback, which makes it
    /// refuse the plugin, and the reason goes to standard error because `mlir-opt` would give none.
    pub fn new(callback: Callback) -> Self {
        let ours = Version::ours();
        let foreign = Version::of_host().filter(|host| (host.major, host.minor) != (ours.major, ours.minor));
        if let Some(host) = foreign {
            let Version { major, minor, .. } = ours;
            let _ = writeln!(
                std::io::stderr(),
                "error: the tl plugin needs MLIR {major}.{minor}, but this program has MLIR {host}; \
                 use mlir-opt-{major} or tl-opt"
            );
        }
        let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
        Self { api_version: 1, name: c"tl".as_ptr(), version, callback: foreign.is_none().then_some(callback) }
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
