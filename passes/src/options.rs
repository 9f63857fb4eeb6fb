//! What the user may choose about a lowering.

use strum::{Display, EnumString};
use tl_dialect::PassOption;

/// The kind of device whose costs guide the plan. Every plan runs on every device.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, PartialEq, Eq)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Target {
    /// Cheap loops and word operations.
    #[default]
    Cpu,
    /// Matrix units, and few large kernels.
    Gpu,
}

/// The options of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The cost model.
    pub target: Target,
    /// Whether to plan at all. If not, each op is lowered as it stands, on dense tensors.
    pub optimize: bool,
    /// Whether the relations that functions take and give are packed, 32 cells to a word.
    pub pack_signature: bool,
}

impl Options {
    /// Plans for this kind of device.
    #[must_use]
    pub fn with_target(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// Plans, or lowers each op as it stands.
    #[must_use]
    pub fn with_optimize(self, optimize: bool) -> Self {
        Self { optimize, ..self }
    }

    /// Takes and gives relations packed, or a cell to a byte.
    #[must_use]
    pub fn with_pack_signature(self, pack_signature: bool) -> Self {
        Self { pack_signature, ..self }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { target: Target::Cpu, optimize: true, pack_signature: false }
    }
}

pub(crate) const TARGET: PassOption =
    PassOption { name: "target", summary: "The cost model: cpu or gpu", initial: "cpu" };
pub(crate) const OPTIMIZE: PassOption =
    PassOption { name: "optimize", summary: "If false, lower each op as it stands", initial: "true" };
pub(crate) const PACK_SIGNATURE: PassOption =
    PassOption { name: "pack-signature", summary: "Take and give relations as packed words", initial: "false" };

pub(crate) const REMARKS: PassOption =
    PassOption { name: "remarks", summary: "Report each choice as a remark", initial: "false" };

pub(crate) fn parse_target(text: &str) -> Result<Target, String> {
    text.parse().map_err(|_| format!("the option 'target' is cpu or gpu, not '{text}'"))
}

pub(crate) fn parse_flag(option: PassOption, text: &str) -> Result<bool, String> {
    text.parse().map_err(|_| format!("the option '{}' is true or false, not '{text}'", option.name))
}
