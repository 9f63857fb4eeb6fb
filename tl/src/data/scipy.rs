//! The archives that `scipy.sparse.save_npz` writes.

use std::path::Path;

use itertools::Itertools;

use super::Schema;
use super::matrix::Matrix;
use super::npy::{self, Cells, NpyFile};
use super::npz::Source;
use super::tuples::Tuples;
use crate::memory::Budget;
use crate::{Error, Result};

/// Whether an archive with these arrays is one sparse matrix.
pub(crate) fn is_matrix(members: &[String]) -> bool {
    ["format", "shape", "data"].iter().all(|wanted| members.iter().any(|member| member == wanted))
}

pub(crate) fn read(path: &Path, schema: Schema, budget: &Budget) -> Result<Tuples> {
    let source = |member: &str| Source { path: path.into(), member: Some(member.into()) };
    let cells = |member| NpyFile::open(source(member))?.cells(schema.name, budget);
    let damaged = || Error::in_file(path, "the arrays of this sparse matrix do not agree");

    let (sizes, data) = (cells("shape")?, cells("data")?);
    let sizes = (0..sizes.len()).map(|axis| index(&sizes, axis)).collect::<Option<Vec<_>>>().ok_or_else(damaged)?;
    let shape = sizes.try_into().map_err(|_| Error::in_file(path, "a sparse array must have two axes"))?;
    let mut matrix = Matrix::new(path, schema, budget, shape, Some(data.element))?;
    let mut push = |place: [Option<usize>; 2], entry: usize| match place {
        [Some(row), Some(column)] if row < shape[0] && column < shape[1] && entry < data.len() => {
            matrix.push([row, column], data.get(entry), None)
        }
        _ => Err(damaged()),
    };
    match &*npy::read_word(&source("format"))? {
        "coo" => {
            let (rows, columns) = (cells("row")?, cells("col")?);
            let entries = data.len().max(rows.len()).max(columns.len());
            (0..entries).try_for_each(|entry| push([index(&rows, entry), index(&columns, entry)], entry))?;
        }
        format @ ("csr" | "csc") => {
            let (starts, minors, by_row) = (cells("indptr")?, cells("indices")?, format == "csr");
            let bounds = (0..=shape[usize::from(!by_row)]).map(|major| index(&starts, major));
            for (major, bounds) in bounds.tuple_windows().enumerate() {
                let (Some(start), Some(end)) = bounds else { return Err(damaged()) };
                if start > end {
                    return Err(damaged());
                }
                for entry in start..end {
                    let (major, minor) = (Some(major), index(&minors, entry));
                    push(if by_row { [major, minor] } else { [minor, major] }, entry)?;
                }
            }
        }
        other => {
            let message = format!("the sparse format {other:?} is not supported; save the matrix after `tocsr()`");
            return Err(Error::in_file(path, message));
        }
    }
    Ok(matrix.finish())
}

fn index(cells: &Cells, at: usize) -> Option<usize> {
    (at < cells.len()).then(|| cells.integer(at)?.try_into().ok())?
}
