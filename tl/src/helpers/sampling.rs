//! A sum estimated from some of its terms.

use std::collections::BTreeSet;

use ndarray::{ArrayD, ArrayViewD, Axis, CowArray};

use crate::eager::Contraction;
use crate::{CellType, Eager, Error, Operand, Result};

/// k of the N positions of an index, drawn without replacement. A sum over them, times N / k, estimates the whole
/// sum without bias.
///
/// ```
/// use tl::helpers::Sample;
/// use tl::ndarray::{Array1, arr0};
///
/// let eager = tl::Eager::new(tl::Engine::pjrt(None)?);
/// let twos = Array1::from_elem(1000, 2.0).into_dyn();
/// let estimate = Sample::draw(10, 1000, 42)?.einsum(&eager, "i,i->", 'i', &[twos.view(), twos.view()])?;
/// assert_eq!(estimate, arr0(4000.0).into_dyn());
/// # Ok::<(), tl::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    positions: Vec<usize>,
    size: usize,
}

impl Sample {
    /// Draws `count` of the positions below `size`. A seed gives the same ones each time.
    pub fn draw(count: usize, size: usize, seed: u64) -> Result<Self> {
        if count == 0 || count > size {
            return Err(Error::Mismatch(format!("a sample of {size} positions has from 1 to that many, not {count}")));
        }
        // Floyd's method, whose work follows the count and not the size.
        let (mut random, mut drawn) = (fastrand::Rng::with_seed(seed), BTreeSet::new());
        for last in size - count..size {
            if !drawn.insert(random.usize(..=last)) {
                drawn.insert(last);
            }
        }
        Ok(Self { positions: drawn.into_iter().collect(), size })
    }

    /// The positions, in ascending order.
    pub fn positions(&self) -> &[usize] {
        &self.positions
    }

    /// Estimates an [`Eager::einsum`] of floats, with one summed index sampled. Only the sample goes to the device.
    pub fn einsum<T: CellType>(
        &self,
        eager: &Eager,
        indices: &str,
        sampled: char,
        operands: &[ArrayViewD<T>],
    ) -> Result<ArrayD<T>> {
        let index = sampled.to_string();
        self.estimate(eager, &Contraction::parse(indices)?, (&index, &index), operands)
    }

    /// The sampled index comes with the name by which the user knows it.
    pub(super) fn estimate<T: CellType>(
        &self,
        eager: &Eager,
        contraction: &Contraction,
        (sampled, name): (&String, &str),
        operands: &[ArrayViewD<T>],
    ) -> Result<ArrayD<T>> {
        if contraction.result.contains(sampled) || !contraction.operands.iter().any(|it| it.contains(sampled)) {
            return Err(Error::Mismatch(format!("'{name}' is not summed, so it cannot be sampled")));
        }
        let mut parts: Vec<_> = operands.iter().map(|operand| CowArray::from(operand.view())).collect();
        for (part, indices) in parts.iter_mut().zip(&contraction.operands) {
            for axis in (0..indices.len()).filter(|&axis| indices[axis] == *sampled) {
                if part.shape().get(axis) != Some(&self.size) {
                    let (size, shape) = (self.size, part.shape());
                    return Err(Error::Mismatch(format!(
                        "'{name}' has {size} positions, unlike axis {axis} of {shape:?}"
                    )));
                }
                *part = part.select(Axis(axis), &self.positions).into();
            }
        }
        let parts: Vec<_> = parts.iter().map(|part| part as &dyn Operand).collect();
        contraction.sum(eager, self.size as f64 / self.positions.len() as f64, &parts)?.to_ndarray()
    }
}
