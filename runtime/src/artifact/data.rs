//! Lays an input out as the code expects it, and keeps every promise that the compiler relied on.

use std::borrow::Cow;

use super::signature::WORD_BITS;
use super::{Input, Layout, Signature};
use crate::{ElementType, Error, Result};

/// What a run is given for an input. Cells have the input's element type, in the host's byte order.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Data<'a> {
    /// For a dense or packed input, every cell in row-major order. A Boolean is one byte, 0 or 1.
    Cells(&'a [u8]),
    /// For an input of tuples, as many as there are, in any order.
    Tuples {
        /// For each tuple in turn, its [position](super::Domain::position) on each axis.
        positions: &'a [u32],
        /// A cell for each tuple, if the input is valued.
        values: Option<&'a [u8]>,
    },
}

/// An argument of the function, on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operand<'a> {
    /// The type of the elements.
    pub element: ElementType,
    /// The size of each axis.
    pub shape: Vec<usize>,
    /// The elements in row-major order.
    pub bytes: Cow<'a, [u8]>,
}

impl Signature {
    /// The arguments that carry an input: checked, and then packed, or sorted and padded to the capacity.
    #[doc(hidden)]
    pub fn operands<'a>(&self, input: &Input, data: Data<'a>) -> Result<Vec<Operand<'a>>> {
        let shape = self.shape(&input.axes);
        let laid_out = match (input.layout, data) {
            (Layout::Dense, Data::Cells(cells)) => {
                check_cells(input.element, &shape, cells).map(|()| vec![cells.into()])
            }
            (Layout::Packed, Data::Cells(cells)) => {
                check_cells(input.element, &shape, cells).map(|()| vec![pack(&shape, cells).into()])
            }
            (Layout::Tuples { capacity, valued, sorted }, Data::Tuples { positions, values }) => {
                let list = List { shape: &shape, positions, values, width: input.element.bytes() };
                list.check(input.element, valued).and_then(|()| list.lay_out(capacity, valued, sorted))
            }
            (Layout::Tuples { .. }, Data::Cells(_)) => Err("takes tuples, not an array".into()),
            (_, Data::Tuples { .. }) => Err("takes an array, not tuples".into()),
        };
        let arrays =
            laid_out.map_err(|reason| Error::InvalidArgument(format!("the input '{}' {reason}", input.name)))?;
        let carriers = self.carriers(input.element, &input.axes, input.layout).into_iter().zip(arrays);
        Ok(carriers.map(|((element, shape), bytes)| Operand { element, shape, bytes }).collect())
    }
}

fn check_cells(element: ElementType, shape: &[usize], cells: &[u8]) -> Result<(), String> {
    if element.array_size(shape) != Some(cells.len()) {
        return Err(format!("takes {element:?} cells of shape {shape:?}, which {} bytes are not", cells.len()));
    }
    if element == ElementType::Bool && cells.iter().any(|&cell| cell > 1) {
        return Err("is Boolean, so each byte must be 0 or 1".into());
    }
    Ok(())
}

fn pack(shape: &[usize], cells: &[u8]) -> Vec<u8> {
    let word = |bits: &[u8]| bits.iter().rev().fold(0, |word, &bit| word << 1 | u32::from(bit));
    let rows = cells.chunks(shape[shape.len() - 1].max(1));
    rows.flat_map(|row| row.chunks(WORD_BITS)).map(word).flat_map(u32::to_ne_bytes).collect()
}

struct List<'a> {
    shape: &'a [usize],
    positions: &'a [u32],
    values: Option<&'a [u8]>,
    /// The bytes of a value.
    width: usize,
}

impl List<'_> {
    fn rows(&self) -> usize {
        self.positions.len() / self.shape.len()
    }

    fn row(&self, at: usize) -> &[u32] {
        &self.positions[at * self.shape.len()..][..self.shape.len()]
    }

    fn check(&self, element: ElementType, valued: bool) -> Result<(), String> {
        let (rank, count) = (self.shape.len(), self.positions.len());
        if !count.is_multiple_of(rank) {
            return Err(format!("has {rank} positions in a tuple, which {count} do not divide into"));
        }
        let is_outside = |row: &&[u32]| row.iter().zip(self.shape).any(|(&position, &size)| position as usize >= size);
        // The code would take such a row for padding, and drop it.
        if let Some(row) = self.positions.chunks(rank).find(is_outside) {
            return Err(format!("has the shape {:?}, so there is no tuple {row:?}", self.shape));
        }
        match (valued, self.values) {
            _ if count == 0 && self.values.is_none_or(<[u8]>::is_empty) => Ok(()),
            (true, Some(values)) => check_cells(element, &[self.rows()], values),
            (true, None) => Err("was compiled for tuples that each have a value".into()),
            (false, Some(_)) => Err("was compiled for tuples without values".into()),
            (false, None) => Ok(()),
        }
    }

    fn lay_out<'a>(&self, capacity: usize, valued: bool, distinct: bool) -> Result<Vec<Cow<'a, [u8]>>, String> {
        // Rows that need no order are still gathered and scattered faster in it.
        let mut order: Vec<_> = (0..self.rows()).collect();
        order.sort_by_key(|&at| self.row(at));
        if distinct {
            order.dedup_by_key(|at| self.row(*at));
        }
        if order.len() > capacity {
            let (rows, name) = (order.len(), if order.len() == 1 { "tuple" } else { "tuples" });
            return Err(format!("has {rows} {name}, but was compiled with a capacity of {capacity}"));
        }
        let positions = order.iter().flat_map(|&at| self.row(at)).flat_map(|position| position.to_ne_bytes());
        let minus_one = u8::MAX;
        let mut arrays = vec![padded(positions, capacity * self.shape.len() * size_of::<i32>(), minus_one)?];
        if valued {
            let values = self.values.unwrap_or_default();
            let values = order.iter().flat_map(|&at| &values[at * self.width..][..self.width]);
            arrays.push(padded(values.copied(), capacity * self.width, 0)?);
        }
        Ok(arrays)
    }
}

fn padded<'a>(start: impl Iterator<Item = u8>, length: usize, filler: u8) -> Result<Cow<'a, [u8]>, String> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).map_err(|_| format!("takes {length} bytes at its capacity, which are not free"))?;
    bytes.extend(start);
    bytes.resize(length, filler);
    Ok(bytes.into())
}
