//! Files that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::FileContext;
use crate::{Error, Result, interrupt};

/// A file that is written but still hidden. Dropping it removes it, and so does a signal.
pub(crate) struct Staged {
    hidden: PathBuf,
    path: PathBuf,
}

impl Staged {
    pub fn write(path: &Path, fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> Result<Self> {
        // The error's own text would name the hidden file.
        let (staged, file) = Self::create(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::in_file(path, "its folder does not exist"),
            kind => Error::in_file(path, kind.to_string()),
        })?;
        let mut out = BufWriter::with_capacity(1 << 16, file);
        // Some file systems find the disk full only when they are made to store the data.
        fill(&mut out).and_then(|()| out.flush()).and_then(|()| out.get_ref().sync_data()).in_file(path)?;
        Ok(staged)
    }

    fn create(path: &Path) -> io::Result<(Self, File)> {
        let mut signals = interrupt::hold();
        let (file, hidden) = tempfile::Builder::new()
            .prefix(".tl-")
            // As for any new file, the umask decides.
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder_of(path))?
            .keep()?;
        signals.unfinished.insert(hidden.clone());
        Ok((Self { hidden, path: path.into() }, file))
    }

    /// Gives the file its name. A link of that name is replaced, not followed.
    pub fn publish(self) -> Result<()> {
        Self::publish_all(vec![self])
    }

    /// Gives the files their names, with no signal in between.
    pub fn publish_all(files: Vec<Self>) -> Result<()> {
        let mut signals = interrupt::hold();
        for Self { hidden, path } in &files {
            fs::rename(hidden, path).in_file(path)?;
            signals.unfinished.remove(hidden);
        }
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let mut signals = interrupt::hold();
        if signals.unfinished.remove(&self.hidden) {
            _ = fs::remove_file(&self.hidden);
        }
    }
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
