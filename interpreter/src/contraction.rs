//! Sums of products over named indices: `tl.join`, `tl.project`, `tl.contract` and `tl.reduce`.

use std::rc::Rc;

use itertools::Itertools;
use tl_dialect::{Algebra, Index, ReducerOp, Scalar, TensorType};

use crate::algebra::Operations;
use crate::points::{Restriction, for_each_point};
use crate::region::Region;
use crate::tensor::{Tensor, offset};

/// Tensors over a common set of indices, which are numbered.
pub struct Space<'c> {
    names: Vec<Index<'c>>,
    sizes: Vec<usize>,
    operands: Vec<Operand>,
}

struct Operand {
    tensor: Rc<Tensor>,
    indices: Vec<usize>,
}

impl Operand {
    fn at(&self, point: &[usize]) -> Scalar {
        self.tensor.at(self.indices.iter().map(|&index| point[index]))
    }

    fn is_mask(&self, product: &Operations) -> bool {
        self.tensor.ty().element != product.element
    }

    fn other_than(&self, zero: Scalar) -> Option<Restriction<'_>> {
        Some(Restriction { indices: &self.indices, rows: self.tensor.support(zero)? })
    }
}

impl<'c> Space<'c> {
    pub fn new(operands: impl IntoIterator<Item = (Rc<Tensor>, Vec<Index<'c>>)>) -> Self {
        let mut space = Self { names: Vec::new(), sizes: Vec::new(), operands: Vec::new() };
        for (tensor, names) in operands {
            for (name, &size) in names.iter().zip(&tensor.ty().shape) {
                if !space.names.contains(name) {
                    space.names.push(name);
                    space.sizes.push(size);
                }
            }
            space.operands.push(Operand { tensor, indices: space.numbers(&names) });
        }
        space
    }

    /// The product of the operands at each point, with the indices in the order of `result`.
    pub fn join(&self, product: Algebra<'c>, result: &[Index], ty: TensorType) -> Tensor {
        let (product, place) = (Operations::new(product, ty.element), self.place(result, &ty.shape));
        let mut cells = vec![product.zero; ty.cells()];
        for_each_point(&self.sizes, &self.not_zero(&product), |point| {
            cells[place(point)] = self.product(&product, point)
        });
        Tensor::new(ty.clone(), cells)
    }

    /// The sum of the products at the points that agree on `result`.
    pub fn contract(&self, product: Algebra<'c>, sum: Algebra<'c>, result: &[Index], ty: TensorType) -> Tensor {
        let (product, sum) = (Operations::new(product, ty.element), Operations::new(sum, ty.element));
        let restrictions = if product.zero == sum.zero { self.not_zero(&product) } else { Vec::new() };
        self.sum(&sum, &restrictions, |point| self.product(&product, point), result, ty)
    }

    /// The sum of the only operand's cells that agree on `result`.
    pub fn project(&self, sum: Algebra<'c>, result: &[Index], ty: TensorType) -> Tensor {
        let (sum, operand) = (Operations::new(sum, ty.element), &self.operands[0]);
        self.sum(&sum, operand.other_than(sum.zero).as_slice(), |point| operand.at(point), result, ty)
    }

    /// If `guarded`, the last operand is the mask.
    pub fn reduce(&self, reducer: ReducerOp, guarded: bool, result: &[Index], types: &[TensorType]) -> Vec<Tensor> {
        let [identity, lift, combine, finalize] =
            [reducer.identity(), reducer.lift(), reducer.combine(), reducer.finalize()].map(Region::new);
        let (lifted, guard) = self.operands.split_at(self.operands.len() - usize::from(guarded));
        let restrictions = guard.iter().filter_map(|mask| mask.other_than(false.into())).collect_vec();
        let place = self.place(result, &types[0].shape);

        let mut states = vec![identity.apply(&[]); types[0].cells()];
        for_each_point(&self.sizes, &restrictions, |point| {
            if guard.iter().all(|mask| mask.at(point) == true.into()) {
                let cells = lifted.iter().map(|operand| operand.at(point)).collect_vec();
                let state = &mut states[place(point)];
                state.extend(lift.apply(&cells));
                *state = combine.apply(state);
            }
        });
        states.iter_mut().for_each(|state| *state = finalize.apply(state));
        Tensor::unzip(types, &states)
    }

    fn sum(
        &self,
        sum: &Operations,
        restrictions: &[Restriction],
        term: impl Fn(&[usize]) -> Scalar,
        result: &[Index],
        ty: TensorType,
    ) -> Tensor {
        let (mut cells, place) = (vec![sum.zero; ty.cells()], self.place(result, &ty.shape));
        for_each_point(&self.sizes, restrictions, |point| {
            let cell = &mut cells[place(point)];
            *cell = sum.add(*cell, term(point));
        });
        Tensor::new(ty.clone(), cells)
    }

    fn product(&self, product: &Operations, point: &[usize]) -> Scalar {
        if self.operands.iter().any(|operand| operand.is_mask(product) && operand.at(point) == false.into()) {
            return product.zero;
        }
        let values = self.operands.iter().filter(|operand| !operand.is_mask(product));
        let factors = values.map(|operand| product.read(operand.at(point)));
        factors.reduce(|a, b| product.multiply(a, b)).unwrap_or_else(|| product.one())
    }

    /// Restrictions outside which every product is zero.
    fn not_zero(&self, product: &Operations) -> Vec<Restriction<'_>> {
        let zero = |operand: &Operand| {
            if operand.is_mask(product) { Some(false.into()) } else { product.annihilates().then_some(product.zero) }
        };
        self.operands.iter().filter_map(|operand| operand.other_than(zero(operand)?)).collect()
    }

    /// The function from a point to the place of its cell in a result.
    fn place<'a>(&self, result: &[Index], shape: &'a [usize]) -> impl Fn(&[usize]) -> usize + use<'a> {
        let indices = self.numbers(result);
        move |point| offset(shape, indices.iter().map(|&index| point[index]))
    }

    fn numbers(&self, names: &[Index]) -> Vec<usize> {
        let number = |name| self.names.iter().position(|own| own == name).expect("an operand has the index");
        names.iter().map(number).collect()
    }
}
