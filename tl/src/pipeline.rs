//! The lowering, for a compiler that has a pass manager of its own.

use melior::pass::OperationPassManager;

use crate::{Error, PipelineOptions, Result};

/// Appends the whole lowering to a pass manager.
///
/// # Errors
///
/// [`Error::Mismatch`] unless the manager runs on modules.
pub fn add_pipeline(manager: OperationPassManager, options: &PipelineOptions) -> Result<()> {
    tl_passes::add_pipeline(manager, options).map_err(Error::Mismatch)
}
