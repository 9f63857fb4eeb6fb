//! Compiled programs on disk, for later processes.

mod key;
mod serialized;
mod store;

use std::path::{Path, PathBuf};

use crate::{Client, CompileOptions, Executable, Result, folders};

/// A folder of compiled programs, which any number of processes may share.
///
/// Its entries are machine code that will be run, so only those whom you trust may write to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

/// Where a compiled program came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheUse {
    /// No cache was asked.
    Off,
    /// From the cache: the plugin's compiler did not run.
    Hit,
    /// From the compiler. The cache has it now.
    Miss,
    /// From the compiler. The cache did not take it, for this reason.
    Unsaved(String),
}

impl Cache {
    /// The bytes that a cache keeps unless it is told otherwise.
    pub const DEFAULT_LIMIT: u64 = 1 << 30;

    /// The cache in a folder, which is made when it is first written to.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), limit: Self::DEFAULT_LIMIT }
    }

    /// The cache in `TL_CACHE_DIR`, else in `tl` under `XDG_CACHE_HOME` or `~/.cache`, if any of those is set.
    pub fn of_user() -> Option<Self> {
        folders::path_in("TL_CACHE_DIR").or_else(folders::cache).map(Self::new)
    }

    /// Has each write remove the entries that were used longest ago, until the rest take at most this many bytes.
    #[must_use]
    pub fn with_limit(self, bytes: u64) -> Self {
        Self { limit: bytes, ..self }
    }

    /// Where the entries are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Does what [`Client::compile`] does, unless that has been done before with the same module, options, XLA
    /// flags, plugin, devices and processor. A fault of the cache is no error: it costs a compilation.
    pub fn compile(&self, client: &Client, module: &[u8], options: &CompileOptions) -> Result<(Executable, CacheUse)> {
        let key = key::of(client, module, options);
        let stored = key.as_ref().ok().and_then(|&key| store::read(&self.folder, key));
        if let Some(executable) = stored.and_then(|bytes| serialized::load(client, &bytes).ok()) {
            return Ok((executable, CacheUse::Hit));
        }
        let executable = client.compile(module, options)?;
        let saved = key.and_then(|key| {
            let bytes = serialized::save(&executable).map_err(std::io::Error::other)?;
            store::write(&self.folder, key, &bytes, self.limit)
        });
        Ok((executable, saved.map_or_else(|error| CacheUse::Unsaved(error.to_string()), |()| CacheUse::Miss)))
    }
}
