//! A result of an artifact's run, in the values of its domains.

use std::borrow::Cow;

use super::signature::WORD_BITS;
use super::{Layout, Output, Signature, Value};
use crate::HostBytes;

/// The cells of one output.
pub struct Answer<'a> {
    pub(super) signature: &'a Signature,
    pub(super) output: &'a Output,
    pub(super) bytes: HostBytes,
}

impl Answer<'_> {
    /// Its name, type and axes.
    pub fn output(&self) -> &Output {
        self.output
    }

    /// Every cell in row-major order and the host's byte order. A Boolean is one byte.
    pub fn cells(&self) -> Cow<'_, [u8]> {
        if self.output.layout == Layout::Dense {
            return Cow::Borrowed(&self.bytes);
        }
        let mut cells = vec![0; self.signature.shape(&self.output.axes).iter().product()];
        self.facts().for_each(|position| cells[position] = 1);
        cells.into()
    }

    /// Each cell that is not [absent](Output::absent), after the values that it is at, in ascending order.
    pub fn rows(&self) -> impl Iterator<Item = (Vec<Value>, &[u8])> {
        let present: Box<dyn Iterator<Item = (usize, &[u8])>> = match self.output.layout {
            Layout::Packed => Box::new(self.facts().map(|position| (position, &[1][..]))),
            _ => Box::new(
                self.bytes.chunks(self.output.element.bytes()).enumerate().filter(|(_, cell)| !self.is_absent(cell)),
            ),
        };
        present.map(|(position, cell)| (self.values_at(position), cell))
    }

    fn is_absent(&self, cell: &[u8]) -> bool {
        let Some(absent) = &self.output.absent else { return false };
        // The floats have two zeros, which differ in the highest bit only.
        let is_zero =
            |bytes: &[u8]| matches!(bytes.split_last(), Some((0 | 0x80, rest)) if rest.iter().all(|&byte| byte == 0));
        cell == absent || self.output.element.is_float() && is_zero(absent) && is_zero(cell)
    }

    /// The row-major positions at which a packed relation holds.
    fn facts(&self) -> impl Iterator<Item = usize> {
        let width = self.signature.shape(&self.output.axes).pop().unwrap_or(1);
        let words = self.bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).enumerate();
        words.filter(|&(_, word)| word != 0).flat_map(move |(at, word)| {
            let (row, first) = (at / width.div_ceil(WORD_BITS), at % width.div_ceil(WORD_BITS) * WORD_BITS);
            let columns = (first..width.min(first + WORD_BITS)).filter(move |column| word >> (column - first) & 1 == 1);
            columns.map(move |column| row * width + column)
        })
    }

    fn values_at(&self, mut position: usize) -> Vec<Value> {
        let mut values = Vec::new();
        for domain in self.output.axes.iter().rev().map(|&axis| &self.signature.domains[axis]) {
            values.extend(domain.value(position % domain.len()));
            position /= domain.len();
        }
        values.reverse();
        values
    }
}
