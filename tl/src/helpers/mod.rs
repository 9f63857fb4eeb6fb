//! Common models, as small programs that an [`Eager`](crate::Eager) runs.
//!
//! | For | Use |
//! | --- | --- |
//! | Sets and relations as vectors, and reasoning by analogy | [`Embedding`], [`Tucker`] |
//! | Marginals of a graphical model | [`FactorGraph`] |
//! | Kernels, and regression with them | [`Kernel`], [`KernelMachine`] |
//! | A large sum, estimated from some of its terms | [`Sample`] |

mod embedding;
mod graphical;
mod kernel;
mod sampling;
mod tucker;

pub use embedding::Embedding;
pub use graphical::FactorGraph;
pub use kernel::{Kernel, KernelMachine};
pub use sampling::Sample;
pub use tucker::Tucker;

use crate::dsl::{Atom, Index, Tensor};

/// The indices of a tensor of any rank: `a0`, `a1` and so on for the stem `a`.
fn numbered(stem: &str, axes: impl IntoIterator<Item = usize>) -> Vec<String> {
    axes.into_iter().map(|axis| format!("{stem}{axis}")).collect()
}

/// A tensor with an index of its own on each axis.
fn whole(name: &str, rank: usize) -> Atom {
    Tensor(name).at(Vec::from_iter(numbered("a", 0..rank).iter().map(|index| Index(index))))
}
