//! Finds the file of each input.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tl_dialect::Element;

use crate::data::npy::NpyFile;
use crate::data::tuples::{Schema, Tuples};
use crate::error::FileContext;
use crate::memory::Budget;
use crate::{Error, Result, data};

const EXTENSIONS: [&str; 7] = ["npy", "tsv", "csv", "facts", "tsv.gz", "csv.gz", "facts.gz"];

/// Where a program's inputs are, and how to read them.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// A folder in which the input `R` is `R.npy`, `R.tsv`, `R.csv` or `R.facts`. Text may be `.gz`.
    pub folder: Option<PathBuf>,
    /// Files for inputs by name. They win over the folder.
    pub files: Vec<(String, PathBuf)>,
    /// For text inputs by name, whether the first row is a header. Otherwise the rows decide.
    pub headers: Vec<(String, bool)>,
    /// Whether a text program may take a nearly empty array as tuples. Its signature then depends on the cells.
    pub list_sparse_arrays: bool,
    /// The most bytes that an input may take in memory. By default, what is free.
    pub memory_limit: Option<u64>,
}

/// An input's file, read as far as is needed to know the input's size.
pub(crate) enum Opened {
    Array(NpyFile),
    Tuples(Tuples),
}

impl Inputs {
    /// Refuses names that are no input's, and names that are given twice.
    pub(crate) fn check(&self, known: &[&str]) -> Result<()> {
        if let Some(folder) = &self.folder {
            folder.read_dir().in_file(folder)?;
        }
        let files = self.files.iter().map(|(name, _)| name.as_str());
        let headers = self.headers.iter().map(|(name, _)| name.as_str());
        if let Some(name) = files.clone().chain(headers.clone()).find(|name| !known.contains(name)) {
            let others = match known {
                [] => "none at all".into(),
                _ => known.iter().take(20).chain(known.get(20).and(Some(&"..."))).join(", "),
            };
            return Err(Error::Mismatch(format!("the program has no input '{name}'; it has {others}")));
        }
        if let Some(name) = files.duplicates().next() {
            return Err(Error::Mismatch(format!("the input '{name}' is given two files")));
        }
        match headers.duplicates().next() {
            Some(name) => Err(Error::Mismatch(format!("the header of '{name}' is set twice"))),
            None => Ok(()),
        }
    }

    /// The file of an input, if it has one.
    pub(crate) fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        if let Some((_, file)) = self.files.iter().find(|(given, _)| given == name) {
            return Ok(Some(file.clone()));
        }
        // A broken link counts, so that it is reported and not taken for an input without facts.
        let mut found = self.candidates(name).filter(|path| path.symlink_metadata().is_ok());
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(Error::Mismatch(format!(
                "the input '{name}' could be {} or {}; choose with `-i {name}=FILE`",
                first.display(),
                second.display()
            ))),
            (only, _) => Ok(only),
        }
    }

    /// The files in the folder that would be read as an input.
    pub(crate) fn candidates(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let is_sought = !name.contains('/') && self.files.iter().all(|(given, _)| given != name);
        let folder = self.folder.iter().filter(move |_| is_sought);
        folder.flat_map(move |folder| EXTENSIONS.map(|extension| folder.join(format!("{name}.{extension}"))))
    }

    /// What to do about an input that has no file.
    pub(crate) fn advice(&self, name: &str) -> String {
        let files = format!("{name}.npy, {name}.tsv, {name}.csv or {name}.facts");
        match &self.folder {
            Some(folder) => format!("{} has no {files}; add one, or give `-i {name}=FILE`", folder.display()),
            None => format!("give `-i {name}=FILE`, or `-F DIR` for a folder with {files}"),
        }
    }

    pub(crate) fn schema<'a>(&self, name: &'a str, rank: usize, element: Element) -> Schema<'a> {
        let header = self.headers.iter().find(|(given, _)| given == name).map(|&(_, header)| header);
        Schema { name, rank, element, header }
    }
}

impl Opened {
    pub fn new(path: &Path, schema: Schema, budget: &Budget) -> Result<Self> {
        match data::extension(path) {
            (extension, false) if extension == "npy" => NpyFile::open(path).map(Self::Array),
            // The line of sizes in a Matrix Market file would pass for a row.
            (extension, _) if ["npy", "npz", "mtx"].contains(&extension.as_str()) => {
                Err(Error::in_file(path, "this format is not supported; use an uncompressed .npy, or rows of text"))
            }
            _ => Tuples::read(path, schema, budget).map(Self::Tuples),
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Array(file) => &file.path,
            Self::Tuples(tuples) => &tuples.path,
        }
    }
}
