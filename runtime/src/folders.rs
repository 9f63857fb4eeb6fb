//! The user's folders, by the XDG Base Directory Specification.

use std::env;
use std::path::PathBuf;

/// The path in an environment variable that is set and not empty.
pub(crate) fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub(crate) fn cache() -> Option<PathBuf> {
    ours("XDG_CACHE_HOME", ".cache")
}

pub(crate) fn plugins() -> Option<PathBuf> {
    Some(ours("XDG_DATA_HOME", ".local/share")?.join("plugins"))
}

fn ours(variable: &str, under_home: &str) -> Option<PathBuf> {
    // The specification says to ignore a relative path.
    let named = path_in(variable).filter(|path| path.is_absolute());
    Some(named.or_else(|| Some(path_in("HOME")?.join(under_home)))?.join("tl"))
}
