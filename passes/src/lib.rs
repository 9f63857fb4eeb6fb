//! The passes that plan `tl` programs and lower them to StableHLO.
//!
//! They know nothing of source text, files or PJRT.

#![forbid(unsafe_code)]

mod fuse_joins;
mod indices;
mod options;
mod pipeline;
mod plan_closures;
mod recursion;
mod settings;
mod simplify;

pub use options::{Options, Target};
pub use pipeline::{lower, register};
