//! Entities as vectors, and sets and relations as sums of them.

use ndarray::{Array, Array2, ArrayBase, ArrayView2, Data, Dimension, arr0};

use super::{numbered, whole};
use crate::dsl::{ProgramBuilder, Tensor};
use crate::eager::Contraction;
use crate::{CellType, Eager, Error, Operand, Result};

const UNIT_ROWS: &str = "E[n, d] = Drawn[n, d] / sqrt(Drawn[n, e] Drawn[n, e]).  @output E.";

/// Gram and Schmidt's method: sweep k makes row k a unit, and takes it out of the later rows.
/// `Done` counts by `Length` so that it is a state of the same recursion.
const ORTHONORMAL_ROWS: &str = "
    @type f64.  @type f32 for E.  @output E.
    @initial Rows[n, d] = Drawn[n, d].
    Row[d] = (n == Done[]) Rows[n, d].
    Length = sqrt(Row[d] Row[d]).
    Unit[d] = Row[d] / Length.
    Along[n] = (n > Done[]) Rows[n, d] Unit[d].
    Rows[n, d] = (n != Done[]) Rows[n, d] + (n == Done[]) Unit[d] - Along[n] Unit[d].
    Done = Done + (Length > 0).
    E[n, d] = Rows[n, d].";

/// A vector for each entity, as the rows of a matrix E.
///
/// With orthonormal rows, what is embedded is retrieved exactly. With random ones the error shrinks as the root of
/// the dimensions.
///
/// ```
/// use tl::helpers::Embedding;
/// use tl::ndarray::Array2;
///
/// let eager = tl::Eager::new(tl::Engine::pjrt(None)?);
/// let people = Embedding::orthonormal(&eager, 3, 8, 7)?;
/// let parent = people.embed(&Array2::from_shape_fn([3, 3], |(x, y)| x + 1 == y))?;
/// let grandparent = people.retrieve(&people.compose(&parent, &parent)?)?;
/// assert_eq!(grandparent.mapv(|score| score > 0.5), Array2::from_shape_fn([3, 3], |(x, y)| x + 2 == y));
/// # Ok::<(), tl::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Embedding {
    eager: Eager,
    vectors: Array2<f32>,
}

impl Embedding {
    /// Takes the vectors as they are, one in each row.
    pub fn new(eager: &Eager, vectors: Array2<f32>) -> Self {
        Self { eager: eager.clone(), vectors }
    }

    /// Unit vectors in random directions. A seed always gives the same ones.
    pub fn random(eager: &Eager, entities: usize, dimensions: usize, seed: u64) -> Result<Self> {
        Self::drawn(eager, [entities, dimensions], seed, UNIT_ROWS)
    }

    /// Random unit vectors at right angles, which needs at least as many dimensions as entities.
    pub fn orthonormal(eager: &Eager, entities: usize, dimensions: usize, seed: u64) -> Result<Self> {
        if entities > dimensions {
            return Err(Error::Mismatch(format!(
                "{entities} orthonormal vectors do not fit in {dimensions} dimensions"
            )));
        }
        let program = format!("{ORTHONORMAL_ROWS} @iterations {entities} for Rows, Done.");
        Self::drawn(eager, [entities, dimensions], seed, &program)
    }

    fn drawn(eager: &Eager, [entities, dimensions]: [usize; 2], seed: u64, program: &str) -> Result<Self> {
        let drawn = format!("@size n = {entities}, d = {dimensions}.  Drawn[n, d] = random_normal({seed}).");
        Ok(Self::new(eager, eager.unbound().run_own(&(drawn + program))?.array("E")?))
    }

    /// The matrix E.
    pub fn vectors(&self) -> ArrayView2<'_, f32> {
        self.vectors.view()
    }

    /// A set as the sum of its members' vectors, a binary relation R as Eᵀ R E, and so on for any arity.
    ///
    /// The cells are `bool`, or `f32` weights.
    pub fn embed<S: Data<Elem: CellType>, D: Dimension>(&self, relation: &ArrayBase<S, D>) -> Result<Array<f32, D>> {
        along_axes(&self.eager, relation, &vec![self.vectors(); relation.ndim()])
    }

    /// A score for each member or tuple of what was embedded: near 1 if it holds, and near 0 if not.
    pub fn retrieve<S: Data<Elem = f32>, D: Dimension>(&self, embedded: &ArrayBase<S, D>) -> Result<Array<f32, D>> {
        along_axes(&self.eager, embedded, &vec![self.vectors.t(); embedded.ndim()])
    }

    /// The join of two embedded binary relations, `First(x, y), Second(y, z)`, without retrieving either.
    pub fn compose(&self, first: &Array2<f32>, second: &Array2<f32>) -> Result<Array2<f32>> {
        self.eager.einsum("ij,jk->ik", &[first, second])?.to_ndarray()
    }

    /// Embeds afresh the tuples whose scores are above a threshold, which removes the noise that joins pile up.
    pub fn reembed<S: Data<Elem = f32>, D: Dimension>(
        &self,
        embedded: &ArrayBase<S, D>,
        threshold: f32,
    ) -> Result<Array<f32, D>> {
        let (scores, rank) = (self.retrieve(embedded)?, embedded.ndim());
        let above = ProgramBuilder::new([whole("Holds", rank).is(whole("Score", rank).gt(Tensor("Threshold").at(())))]);
        let outputs = self.eager.with("Score", &scores).with("Threshold", &arr0(threshold)).run_own(&above)?;
        self.embed(&outputs.array::<f32, D>("Holds")?)
    }

    /// The matrix G: the softmax along each row of E Eᵀ / T. At temperature 0 it is the identity.
    pub fn similarity(&self, temperature: f32) -> Result<Array2<f32>> {
        if temperature == 0.0 {
            return Ok(Array2::eye(self.vectors.nrows()));
        }
        if temperature < 0.0 || temperature.is_nan() {
            return Err(Error::Mismatch(format!("a temperature is at least 0, not {temperature}")));
        }
        let program = "G[x, y] = softmax(E[x, d] E[y, d] / T[]).";
        self.eager.with("E", &self.vectors).with("T", &arr0(temperature)).run_own(program)?.array("G")
    }

    /// A relation in which each entity borrows from those like it: G R Gᵀ for a binary one, and G r for a set.
    pub fn analogize<S: Data<Elem: CellType>, D: Dimension>(
        &self,
        relation: &ArrayBase<S, D>,
        temperature: f32,
    ) -> Result<Array<f32, D>> {
        along_axes(&self.eager, relation, &vec![self.similarity(temperature)?.t(); relation.ndim()])
    }
}

/// Contracts each axis of a tensor with the rows of a matrix of its own.
pub(super) fn along_axes<S: Data<Elem: CellType>, D: Dimension>(
    eager: &Eager,
    tensor: &ArrayBase<S, D>,
    matrices: &[ArrayView2<f32>],
) -> Result<Array<f32, D>> {
    let (old, new) = (numbered("old", 0..matrices.len()), numbered("new", 0..matrices.len()));
    let pairs = old.iter().zip(&new).map(|(old, new)| vec![old.clone(), new.clone()]);
    let contraction = Contraction { operands: [old.clone()].into_iter().chain(pairs).collect(), result: new.clone() };
    let mut operands: Vec<&dyn Operand> = vec![tensor];
    operands.extend(matrices.iter().map(|matrix| matrix as &dyn Operand));
    contraction.sum(eager, 1.0, &operands)?.to_ndarray()
}
