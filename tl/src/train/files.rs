//! The folder of a run.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use tl_frontend::{Domain, Output};

use super::{Checkpoint, curve::Curve};
use crate::error::FileContext;
use crate::staged::Staged;
use crate::{Error, Format, HostArray, Result, Results};

type Drawing = fn(&Curve) -> String;

const CURVES: [(&str, Drawing); 2] = [("loss-curve.csv", Curve::to_csv), ("loss-curve.svg", Curve::to_svg)];

pub struct Files {
    folder: PathBuf,
    pub parameters: Results,
    format: Format,
}

impl Files {
    /// Refuses, before the run, a folder that could not take its files.
    pub fn new(folder: &Path, parameters: Results, outputs: &[Output]) -> Result<Self> {
        let is_positional = outputs.iter().flat_map(|output| &output.domains).all(Domain::is_positional);
        let format = if is_positional { Format::Npy } else { Format::Tsv };
        parameters.files(folder, format)?;
        for path in CURVES.map(|(name, _)| folder.join(name)).into_iter().chain([Checkpoint::path(folder)]) {
            parameters.check_writable(&path)?;
            if path.is_dir() {
                return Err(Error::in_file(&path, "this is a folder"));
            }
        }
        let files = Self { folder: folder.into(), parameters, format };
        std::fs::create_dir_all(folder).in_file(folder)?;
        Staged::write(&files.checkpoint(), |_| Ok(())).map(|_| files)
    }

    pub fn checkpoint(&self) -> PathBuf {
        Checkpoint::path(&self.folder)
    }

    /// The cells reach the disk before the name does, so that even a crash leaves one whole checkpoint.
    pub fn save_checkpoint(&self, checkpoint: &Checkpoint) -> Result<()> {
        let staged = Staged::write(&checkpoint.path, |out| {
            checkpoint.write(out)?;
            out.flush()?;
            out.get_ref().sync_all()
        });
        staged?.publish()
    }

    pub fn remove_checkpoint(&self) -> Result<()> {
        match std::fs::remove_file(self.checkpoint()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.in_file(&self.checkpoint()),
        }
    }

    pub fn save_parameters(&self, values: &[HostArray]) -> Result<()> {
        self.parameters.save(values, &self.folder, self.format)
    }

    pub fn save_curve(&self, curve: &Curve) -> Result<()> {
        CURVES
            .iter()
            .try_for_each(|(name, draw)| self.parameters.save_beside(&self.folder.join(name), draw(curve).as_bytes()))
    }
}
