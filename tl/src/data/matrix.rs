//! The entries of a sparse matrix as facts, whichever format stores them.

use std::path::Path;

use tl_dialect::{Element, MAX_AXIS, Scalar};

use super::cell::{self, Spelled};
use super::collector::Collector;
use super::column::Line;
use super::tuples::Tuples;
use super::{Note, Schema};
use crate::error::counted;
use crate::memory::Budget;
use crate::{Error, Result};

pub(super) struct Matrix<'a> {
    collector: Collector<'a>,
    shape: [usize; 2],
    /// Those of the matrix that the input has. A vector is stored as one row or one column.
    axes: &'static [usize],
    /// The type of the entries, unless they are only a pattern.
    stored: Option<Element>,
    note: Option<Note>,
}

impl<'a> Matrix<'a> {
    pub fn new(
        path: &'a Path,
        schema: Schema<'a>,
        budget: &'a Budget,
        shape: [usize; 2],
        stored: Option<Element>,
    ) -> Result<Self> {
        let refuse = |message| Err(Error::in_file(path, message));
        if shape.iter().any(|&size| size > MAX_AXIS) {
            return refuse(format!("the shape {shape:?} has an axis of more than {MAX_AXIS} positions"));
        }
        let axes: &[usize] = match (schema.rank, shape) {
            (2, _) => &[0, 1],
            (1, [_, 1]) => &[0],
            (1, [1, _]) => &[1],
            (rank, _) => {
                let columns = counted(rank, "column");
                return refuse(format!("'{}' has {columns}, but this is a matrix of shape {shape:?}", schema.name));
            }
        };
        let valued = stored.filter(|_| schema.element != Element::Bool);
        if let Some(message) = valued.and_then(|stored| cell::lossy(schema.name, stored, schema.element)) {
            return refuse(message);
        }
        Ok(Self { collector: Collector::new(path, schema, budget, valued.is_some()), shape, axes, stored, note: None })
    }

    /// Takes the entry at a place, counted from 0, that the caller has found to be within the shape.
    pub fn push(&mut self, place: [usize; 2], value: Scalar, line: Line) -> Result<()> {
        let Collector { path, schema: Schema { name, element, .. }, .. } = self.collector;
        let shown = Spelled(value, self.stored.unwrap_or(Element::Bool));
        let mut converted = cell::convert(value, element);
        if element == Element::Bool && converted.is_none() {
            let message = || format!("'{name}' is Boolean, so every entry but 0, such as {shown}, is read as a fact");
            self.note.get_or_insert_with(|| Note::new(path, line, message()));
            converted = Some(Scalar::Bool(true));
        }
        let converted = converted.ok_or_else(|| Error::at_line(path, line, cell::unfit(name, element, &shown)))?;
        if converted == Scalar::Bool(false) {
            return Ok(());
        }
        for (column, &axis) in self.axes.iter().enumerate() {
            self.collector.push_number(column, place[axis] as i64, line);
        }
        self.collector.end_row(Some(converted), line)
    }

    pub fn finish(self) -> Tuples {
        let shape = self.axes.iter().map(|&axis| self.shape[axis]).collect();
        Tuples { shape: Some(shape), notes: self.note.into_iter().collect(), ..self.collector.finish() }
    }
}
