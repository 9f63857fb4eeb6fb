//! NumPy's `.npz` archives, which are zip files of `.npy` files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;
use zip::result::ZipError;

use crate::error::FileContext;
use crate::{Error, Result};

/// A file, or one array in an archive.
#[derive(Clone)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub member: Option<String>,
}

impl Source {
    /// Reads `data.npz:edges` as the array `edges` of that archive, unless a file has the whole name.
    pub fn parse(spelled: &Path) -> Self {
        let parts = spelled.to_str().and_then(|text| text.rsplit_once(':'));
        match parts.filter(|(path, _)| is_archive(Path::new(path)) && !spelled.exists()) {
            Some((path, member)) => Self { path: path.into(), member: Some(member.into()) },
            None => Self { path: spelled.into(), member: None },
        }
    }

    /// As the user would spell it.
    pub fn spelled(&self) -> PathBuf {
        let mut spelled = self.path.clone().into_os_string();
        if let Some(member) = &self.member {
            spelled.push(format!(":{member}"));
        }
        spelled.into()
    }

    pub fn refuse(&self, message: impl Into<String>) -> Error {
        Error::in_file(&self.spelled(), message)
    }

    /// Hands over the bytes and their number.
    pub fn read<T>(&self, take: impl FnOnce(&mut dyn Read, u64) -> Result<T>) -> Result<T> {
        let Some(member) = &self.member else {
            let mut file = File::open(&self.path).in_file(&self.path)?;
            let length = file.metadata().in_file(&self.path)?.len();
            return take(&mut file, length);
        };
        let mut archive = open(&self.path)?;
        let mut file = archive.by_name(&format!("{member}.npy")).map_err(|error| self.refuse(error.to_string()))?;
        let length = file.size();
        take(&mut file, length)
    }
}

pub(crate) fn is_archive(path: &Path) -> bool {
    super::extension(path) == ("npz".into(), false)
}

/// The names of an archive's arrays, in its order.
pub(crate) fn members(path: &Path) -> Result<Vec<String>> {
    let archive = open(path)?;
    Ok(archive.file_names().filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.into())).collect())
}

fn open(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path).in_file(path)?)).map_err(|error| match error {
        ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => Error::in_file(path, error.to_string()),
        _ => Error::in_file(path, "this is not a .npz archive, or it is cut short"),
    })
}
