//! Files that appear whole or not at all.

use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::FileContext;
use crate::{Error, Result};

/// A file that is written but still hidden. Dropping it removes it.
pub(crate) struct Staged {
    hidden: TempPath,
    path: PathBuf,
}

impl Staged {
    pub fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<std::fs::File>) -> io::Result<()>) -> Result<Self> {
        let created = tempfile::Builder::new()
            .prefix(".tl-")
            // As for any new file, the umask decides.
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder_of(path));
        // The error's own text would name the hidden file.
        let refuse = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => Error::in_file(path, "its folder does not exist"),
            kind => Error::in_file(path, kind.to_string()),
        };
        let (file, hidden) = created.map_err(refuse)?.into_parts();
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out).and_then(|()| out.flush()).in_file(path)?;
        Ok(Self { hidden, path: path.into() })
    }

    /// Gives the file its name. A link of that name is replaced, not followed.
    pub fn publish(self) -> Result<()> {
        self.hidden.persist(&self.path).map_err(|failure| failure.error).in_file(&self.path)
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
