//! Tensors in the host's memory.

use std::borrow::Cow;

use tl_dialect::{Element, Literal, Port, Scalar, TensorType, WORD_BITS};
use tl_runtime::HostBytes;

use crate::ports;

/// A tensor as compact as a device holds it. A relation may take a single bit for each cell.
pub struct HostArray {
    ty: TensorType,
    packed: bool,
    storage: Storage,
}

pub(crate) enum Storage {
    Bytes(Vec<u8>),
    Words(Vec<u32>),
    Device(HostBytes),
}

impl HostArray {
    /// Cells in row-major order and the host's byte order.
    pub(crate) fn dense(ty: TensorType, storage: Storage) -> Self {
        Self { ty, packed: false, storage }
    }

    /// A relation in the words of `tl.pack`.
    pub(crate) fn packed(ty: TensorType, storage: Storage) -> Self {
        Self { ty, packed: true, storage }
    }

    /// What a port carries, in the form in which it carries it.
    pub(crate) fn at_port(port: &Port, storage: Storage) -> Self {
        Self { ty: ports::unpacked_type(port), packed: port.packed.is_some(), storage }
    }

    /// The relation that holds at these row-major positions.
    pub(crate) fn relation(shape: &[usize], facts: impl Iterator<Item = usize>) -> Self {
        let ty = TensorType::new(shape, Element::Bool);
        let (Some(packed), Some(&width)) = (ty.packed(), shape.last()) else {
            return Self::dense(ty, Storage::Bytes(vec![u8::from(facts.count() > 0)]));
        };
        let mut words = vec![0; packed.cells()];
        for fact in facts {
            let (row, column) = (fact / width, fact % width);
            words[row * width.div_ceil(WORD_BITS) + column / WORD_BITS] |= 1 << (column % WORD_BITS);
        }
        Self::packed(ty, Storage::Words(words))
    }

    /// The operands of `tl.tuples`: a matrix of coordinates, and a value for each row if there are any.
    pub(crate) fn tuples(shape: [usize; 2], coordinates: Vec<u32>, values: Option<(Element, Vec<u8>)>) -> Vec<Self> {
        let coordinates = Self::dense(TensorType::new(shape, Element::I32), Storage::Words(coordinates));
        let values =
            values.map(|(element, cells)| Self::dense(TensorType::new([shape[0]], element), Storage::Bytes(cells)));
        [coordinates].into_iter().chain(values).collect()
    }

    /// The tensor's type, which packing does not change.
    pub fn ty(&self) -> &TensorType {
        &self.ty
    }

    /// Every cell, one by one.
    pub fn to_literal(&self) -> Literal {
        let cells = (0..self.rows()).flat_map(|row| (0..self.width()).map(move |column| self.cell(row, column)));
        Literal::new(self.ty.clone(), cells)
    }

    /// The bytes of the packed or of the dense form.
    pub(crate) fn bytes_if(&self, packed: bool) -> Cow<'_, [u8]> {
        match (self.packed, packed) {
            (true, false) => (0..self.rows()).flat_map(|row| self.dense_row(row).into_owned()).collect(),
            (false, true) => {
                let word = |cells: &[u8]| cells.iter().rev().fold(0u32, |word, &cell| word << 1 | u32::from(cell));
                let words = (0..self.rows()).flat_map(|row| self.row(row).chunks(WORD_BITS).map(word));
                words.flat_map(u32::to_ne_bytes).collect()
            }
            _ => self.bytes().into(),
        }
    }

    /// The number of rows, each of which runs along the last axis. A scalar has one.
    pub(crate) fn rows(&self) -> usize {
        self.ty.cells().checked_div(self.width()).unwrap_or(0)
    }

    /// The cells of a row, a byte for each Boolean.
    pub(crate) fn dense_row(&self, row: usize) -> Cow<'_, [u8]> {
        if !self.packed {
            return self.row(row).into();
        }
        let mut cells = vec![0; self.width()];
        self.facts(row).for_each(|column| cells[column] = 1);
        cells.into()
    }

    /// Visits the column and the value of each cell of a row that is not `absent`.
    pub(crate) fn visit_present<E>(
        &self,
        row: usize,
        absent: Option<Scalar>,
        mut visit: impl FnMut(usize, Scalar) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.packed && absent == Some(Scalar::Bool(false)) {
            return self.facts(row).try_for_each(|column| visit(column, Scalar::Bool(true)));
        }
        let cells = (0..self.width()).map(|column| (column, self.cell(row, column)));
        cells.filter(|&(_, cell)| Some(cell) != absent).try_for_each(|(column, cell)| visit(column, cell))
    }

    /// The number of cells that are not `absent`.
    pub(crate) fn count(&self, absent: Option<Scalar>) -> usize {
        let element = self.ty.element;
        match absent {
            None => self.ty.cells(),
            Some(Scalar::Bool(false)) if self.packed => {
                words(self.bytes()).map(|word| word.count_ones() as usize).sum()
            }
            Some(absent) => {
                let bytes = self.bytes_if(false);
                bytes.chunks_exact(element.bytes()).filter(|cell| Scalar::read(element, cell) != absent).count()
            }
        }
    }

    fn width(&self) -> usize {
        self.ty.shape.last().copied().unwrap_or(1)
    }

    /// The columns at which a packed row holds.
    fn facts(&self, row: usize) -> impl Iterator<Item = usize> {
        set_bits(self.row(row)).take_while(|&column| column < self.width())
    }

    fn cell(&self, row: usize, column: usize) -> Scalar {
        let (bytes, element) = (self.row(row), self.ty.element);
        if self.packed {
            let word = words(bytes).nth(column / WORD_BITS);
            return Scalar::Bool(word.is_some_and(|word| word >> (column % WORD_BITS) & 1 == 1));
        }
        Scalar::read(element, &bytes[column * element.bytes()..][..element.bytes()])
    }

    fn row(&self, row: usize) -> &[u8] {
        let length = match self.packed {
            true => self.width().div_ceil(WORD_BITS) * size_of::<u32>(),
            false => self.width() * self.ty.element.bytes(),
        };
        &self.bytes()[row * length..][..length]
    }

    fn bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Bytes(bytes) => bytes,
            Storage::Words(words) => bytemuck::cast_slice(words),
            Storage::Device(bytes) => bytes,
        }
    }
}

impl From<&Literal> for HostArray {
    fn from(literal: &Literal) -> Self {
        Self::dense(literal.ty().clone(), Storage::Bytes(literal.to_bytes()))
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word))
}

/// The positions of the bits that are set, in ascending order.
fn set_bits(bytes: &[u8]) -> impl Iterator<Item = usize> {
    words(bytes).enumerate().flat_map(|(at, mut word)| {
        std::iter::from_fn(move || {
            let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
            word &= word - 1;
            Some(at * WORD_BITS + bit)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_keeps_every_cell_at_the_edges_of_a_word() {
        for width in [0, 1, 31, 32, 33, 64] {
            let holds = |cell: &usize| cell.is_multiple_of(3) || cell % 32 == 31;
            let cells = (0..2 * width).map(|cell| holds(&cell));
            let literal = Literal::new(TensorType::new([2, width], Element::Bool), cells);
            let packed = HostArray::relation(&[2, width], (0..2 * width).filter(holds));
            assert_eq!(packed.to_literal(), literal);
            assert_eq!(packed.bytes_if(false), literal.to_bytes());
            assert_eq!(HostArray::from(&literal).bytes_if(true), packed.bytes());
            assert_eq!(packed.count(Some(Scalar::Bool(false))), (0..2 * width).filter(holds).count());
        }
    }

    #[test]
    fn each_row_starts_a_word_from_its_lowest_bit() {
        let relation = HostArray::relation(&[2, 33], [0, 32, 34].into_iter());
        assert_eq!(words(relation.bytes()).collect::<Vec<_>>(), [1, 1, 2, 0]);
    }
}
