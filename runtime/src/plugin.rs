//! Finding and loading plugins.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fmt};

use pjrt_sys as sys;

use crate::api::{Api, call};
use crate::{Error, Result};

/// A version of the PJRT C API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    /// Changes when old callers break.
    pub major: i32,
    /// Changes when something is appended.
    pub minor: i32,
}

impl Version {
    const OURS: Self = Self { major: sys::PJRT_API_MAJOR as _, minor: sys::PJRT_API_MINOR as _ };
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// A loaded PJRT plugin. It is never unloaded, since it starts threads that outlive its clients.
#[derive(Clone)]
pub struct Plugin {
    pub(crate) api: Api,
}

impl Plugin {
    /// Loads the file `named`, else the one in `TL_PJRT_PLUGIN`, else the installed CPU plugin.
    pub fn find(named: Option<&Path>) -> Result<Self> {
        if let Some(path) = named.map(Path::to_owned).or_else(|| path_in("TL_PJRT_PLUGIN")) {
            return Self::load(&path);
        }
        let installed = path_in("XDG_DATA_HOME")
            .or_else(|| Some(path_in("HOME")?.join(".local/share")))
            .map(|data| data.join("tl/plugins/cpu/xla_cpu_pjrt.so"));
        match installed {
            Some(path) if path.exists() => Self::load(&path),
            looked_at => Err(Error::NotInstalled { looked_at }),
        }
    }

    /// Loads the plugin in a file. That runs the file's code, so it must be one that you trust.
    pub fn load(path: &Path) -> Result<Self> {
        let unloadable = |reason: String| Error::Unloadable { path: path.to_owned(), reason };
        // A bare file name would be sought on the library path instead of in the current folder.
        let file = path.canonicalize().map_err(|error| unloadable(error.to_string()))?;
        // SAFETY: the user chose the file as a PJRT plugin, and `GetPjrtApi` has this type in all.
        let table = unsafe {
            let library = libloading::Library::new(file).map_err(|e| unloadable(e.to_string()))?;
            Box::leak(Box::new(library))
                .get::<unsafe extern "C" fn() -> *const sys::PJRT_Api>(b"GetPjrtApi\0")
                .map_err(|_| unloadable("it has no function GetPjrtApi".into()))?()
        };
        if table.is_null() {
            return Err(unloadable("its GetPjrtApi returned nothing".into()));
        }
        // SAFETY: every version starts with these fields. No reference to the whole table is made
        // before its length is known.
        let (length, version) = unsafe { ((*table).struct_size, (*table).pjrt_api_version) };
        let found = Version { major: version.major_version, minor: version.minor_version };
        if found.major != Version::OURS.major || length < size_of::<sys::PJRT_Api>() {
            return Err(Error::Incompatible { path: path.into(), found, needed: Version::OURS });
        }
        // SAFETY: the table is long enough, and its library is never unloaded.
        let api = Api(unsafe { &*table });
        initialize_once(api)?;
        Ok(Self { api })
    }

    /// The version of the PJRT C API that the plugin speaks.
    pub fn version(&self) -> Version {
        let version = self.api.0.pjrt_api_version;
        Version { major: version.major_version, minor: version.minor_version }
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Plugin").field("version", &self.version()).finish_non_exhaustive()
    }
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn initialize_once(api: Api) -> Result<()> {
    static INITIALIZED: Mutex<Vec<Api>> = Mutex::new(Vec::new());
    let mut initialized = INITIALIZED.lock().unwrap_or_else(PoisonError::into_inner);
    if !initialized.iter().any(|other| std::ptr::eq(other.0, api.0)) {
        // SAFETY: the call takes no pointers.
        unsafe { call!(api, PJRT_Plugin_Initialize {}) }?;
        initialized.push(api);
    }
    Ok(())
}

/// Keeps XLA's log off standard error, unless the user has set `TF_CPP_MIN_LOG_LEVEL`.
///
/// Call it first in `main`. That variable is XLA's only switch, and the environment cannot safely
/// change once there is a second thread, so a later call does nothing.
pub fn silence_plugin_logs() {
    const LEVEL: &str = "TF_CPP_MIN_LOG_LEVEL";
    const FATAL_ONLY: &str = "3";
    if env::var_os(LEVEL).is_none() && num_threads::is_single_threaded() == Some(true) {
        // SAFETY: there is no other thread that could be reading the environment.
        unsafe { env::set_var(LEVEL, FATAL_ONLY) };
    }
}
