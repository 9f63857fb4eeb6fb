//! A tensor as a core and a matrix for each axis.

use ndarray::{Array, Array2, ArrayBase, Data, Dimension};

use super::Embedding;
use super::embedding::along_axes;
use crate::{CellType, Eager, Result};

/// The factors of a Tucker decomposition: for each axis, a matrix of its size by the core's.
///
/// ```
/// use tl::helpers::Tucker;
/// use tl::ndarray::array;
///
/// let eager = tl::Eager::new(tl::Engine::pjrt(None)?);
/// let tucker = Tucker::random(&eager, &[(2, 4), (3, 3)], 1)?;
/// let relation = array![[true, false, false], [false, true, true]];
/// let core = tucker.encode(&relation)?;
/// assert_eq!(core.shape(), [4, 3]);
/// assert_eq!(tucker.decode(&core)?.mapv(|score| score > 0.5), relation);
/// # Ok::<(), tl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tucker {
    eager: Eager,
    factors: Vec<Array2<f32>>,
}

impl Tucker {
    /// Takes the factors as they are.
    pub fn new(eager: &Eager, factors: Vec<Array2<f32>>) -> Self {
        Self { eager: eager.clone(), factors }
    }

    /// Random orthonormal factors, given for each axis its size and that of the core.
    ///
    /// Decoding undoes encoding where no axis shrinks, and else gives the nearest tensor that the factors can express.
    pub fn random(eager: &Eager, axes: &[(usize, usize)], seed: u64) -> Result<Self> {
        let factor = |(axis, &(size, core)): (u64, &(usize, usize))| {
            let rows = Embedding::orthonormal(eager, size.min(core), size.max(core), seed.wrapping_add(axis))?;
            Ok(if size <= core { rows.vectors() } else { rows.vectors().reversed_axes() }.to_owned())
        };
        Ok(Self::new(eager, (0..).zip(axes).map(factor).collect::<Result<_>>()?))
    }

    /// The matrix of each axis.
    pub fn factors(&self) -> &[Array2<f32>] {
        &self.factors
    }

    /// The core of a tensor of `bool` or `f32`.
    pub fn encode<S: Data<Elem: CellType>, D: Dimension>(&self, tensor: &ArrayBase<S, D>) -> Result<Array<f32, D>> {
        along_axes(&self.eager, tensor, &Vec::from_iter(self.factors.iter().map(|factor| factor.view())))
    }

    /// The tensor of a core.
    pub fn decode<S: Data<Elem = f32>, D: Dimension>(&self, core: &ArrayBase<S, D>) -> Result<Array<f32, D>> {
        along_axes(&self.eager, core, &Vec::from_iter(self.factors.iter().map(|factor| factor.t())))
    }
}
