//! The files of a Souffle program, read and written as Souffle does.

mod fields;
mod read;
mod write;

use std::path::Path;

pub(crate) use read::Sources;
use tl_frontend::souffle::Directives;
pub(crate) use write::Sinks;

use super::Note;

/// The warnings about a program's directives.
pub(crate) fn notes(program: &Path, directives: &Directives) -> Vec<Note> {
    directives.warnings.iter().map(|(line, message)| Note::new(program, u64::from(*line), message.clone())).collect()
}
