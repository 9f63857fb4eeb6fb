//! Compiles and runs Tensor Logic: the front end, the passes and the runtime joined, with data files.
//!
//! An [`Engine`] runs a module of the `tl` dialect:
//!
//! ```
//! use tl_dialect::{Element, Literal, TensorType};
//!
//! let context = tl_dialect::context();
//! let text = "func.func @main(%score: tensor<2x2xf32>) -> tensor<2xf32> {
//!     %best = tl.project max_plus %score[i, j] -> [i] : tensor<2x2xf32> -> tensor<2xf32>
//!     return %best : tensor<2xf32>
//! }";
//! let module = tl_dialect::parse(&context, text.as_bytes(), "best.mlir")?;
//! let score = Literal::new(TensorType::new([2, 2], Element::F32), [-3.0, -1.0, 4.0, 2.0]);
//! let best = tl::Engine::pjrt(None)?.evaluate(&context, &module, &Default::default(), &[score])?;
//! assert_eq!(best, [Literal::new(TensorType::new([2], Element::F32), [-1.0, 4.0])]);
//! # Ok::<(), tl::Error>(())
//! ```
//!
//! A [`Program`] and its [`Inputs`] make such a module from files, as the `tl` command does.

mod arguments;
mod array;
mod artifact;
mod cell_type;
pub mod check;
mod data;
mod engine;
mod error;
pub mod extension;
mod inputs;
pub mod interrupt;
mod memory;
mod ports;
mod program;
mod progress;
mod results;
mod sparse;
mod staged;
mod train;

pub use arguments::Arguments;
pub use array::Array;
pub use artifact::{ArtifactJob, ArtifactOptions, Portable};
pub use cell_type::CellType;
pub use data::{Hint, Note};
pub use engine::{Argument, Call, CompileOptions, DeviceArray, Engine, Executable, Outputs};
pub use error::{Error, Result, printable};
pub use inputs::Inputs;
pub use program::{Job, Program};
pub use progress::Progress;
pub use results::{Format, Results};
pub use semver::Version;
pub use tl_dialect::{self as dialect, Element, TensorType, context, parse as parse_mlir};
pub use tl_passes::{Options as PipelineOptions, Target, add_pipeline};
pub use tl_runtime::artifact::Artifact;
pub use tl_runtime::{Cache, CacheUse, silence_plugin_logs};
pub use train::{Checkpoint, Optimizer, TrainOptions, Trainer};
pub use {melior, ndarray};
