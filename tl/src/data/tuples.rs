//! Reads the rows of a text file as facts.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use tl_dialect::{Element, MAX_AXIS, TensorType};
use tl_frontend::{Argument, Data, Domain, Value};

use super::column::{Column, Entry, Numbering};
use super::header::{self, Verdict};
use super::rows::{Row, Rows};
use super::{Note, cell, order};
use crate::array::Storage;
use crate::error::counted;
use crate::memory::Budget;
use crate::{Array, Error, Result};

/// What the program takes a file for.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    pub name: &'a str,
    pub rank: usize,
    pub element: Element,
    /// Whether the first row is a header, if the user says.
    pub header: Option<bool>,
}

/// The rows of a file, each value replaced by its key in its column.
pub(crate) struct Tuples {
    pub path: PathBuf,
    name: String,
    rows: usize,
    columns: Vec<Column>,
    keys: Vec<u32>,
    element: Element,
    /// A cell for each row, if the rows end in one.
    values: Option<Vec<u8>>,
    /// The first row, if nothing in the file shows that it is no header.
    doubted: Option<(u64, Vec<Value>)>,
    notes: Vec<Note>,
}

impl Tuples {
    pub fn read(path: &Path, schema: Schema, budget: &Budget) -> Result<Self> {
        let Schema { name, rank, element, header } = schema;
        let mut rows = Rows::open(path, rank + usize::from(element != Element::Bool))?;
        let (mut first, mut row) = (Row::new(), Row::new());
        let has_header = header == Some(true) && rows.read(&mut row)?;
        // The first row waits until the others have shown whether it is a header.
        let has_first = rows.read(&mut first)?;
        let valued = element != Element::Bool && (!has_first || first.fields().len() > rank);
        let mut reader = Reader::new(path, schema, valued);
        // A title has too few columns, and must not be skipped in place of the header below it.
        if let Some(top) = has_header.then_some(&row).or(has_first.then_some(&first)) {
            reader.check_width(top, rows.advice_on_width(top))?;
        }
        while rows.read(&mut row)? {
            reader.push(&row)?;
            if reader.rows.is_multiple_of(1 << 10) {
                budget.admit_file(path, name, reader.bytes())?;
            }
        }
        let columns: Vec<_> = reader.numberings.iter().map(|numbering| &numbering.column).collect();
        let verdict = if has_first && header.is_none() { header::judge(&first, &columns) } else { Verdict::Fact };
        let mut notes = Vec::new();
        match verdict {
            Verdict::Header => notes.push(header::skipped(path, &first, name)),
            Verdict::LikelyHeader => return Err(header::ambiguous(path, &first, name)),
            Verdict::Fact | Verdict::LikelyFact if has_first => reader.push(&first)?,
            Verdict::Fact | Verdict::LikelyFact => {}
        }
        let Reader { numberings, rows: count, keys, values, .. } = reader;
        let columns: Vec<_> = numberings.into_iter().map(Numbering::finish).collect();
        if let Some(line) = rows.row_like_comment.filter(|_| columns.first().is_some_and(Column::has_names)) {
            let message = "this may be a comment or a row; put a space after the mark, or quote the first name";
            return Err(Error::at_line(path, line, message));
        }
        let doubted = (verdict == Verdict::LikelyFact).then(|| (first.line, header::values(&first)));
        Ok(Self { path: path.into(), name: name.into(), rows: count, columns, keys, element, values, doubted, notes })
    }

    /// What the front end needs to know to settle the domains.
    pub fn describe(&self) -> Data {
        let columns = self.columns.iter().map(|column| column.values().cloned().collect()).collect();
        Data::Tuples { rows: self.rows, columns, valued: self.values.is_some() }
    }

    /// What may not have been read as the user meant, given all the text files of the program.
    pub fn notes(&self, all: &[&Self]) -> Vec<Note> {
        let is_known = |value: &Value| all.iter().any(|other| other.surely_holds(value));
        let doubted = self.doubted.iter().filter(|(_, row)| !row.iter().any(is_known));
        let doubted = doubted.map(|(line, row)| header::kept(&self.path, *line, row, &self.name));
        let mixed = self.columns.iter().enumerate().filter_map(|(at, column)| {
            let (name, line) = column.doubtful_name()?;
            let message = format!("{name:?} in column {} is read as a name, not as an integer", at + 1);
            Some(Note::new(&self.path, line, message))
        });
        self.notes.iter().cloned().chain(doubted).chain(mixed).collect()
    }

    fn surely_holds(&self, value: &Value) -> bool {
        let doubted = self.doubted.as_ref().is_some_and(|(_, row)| row.contains(value));
        !doubted && self.columns.iter().any(|column| column.values().contains(value))
    }

    /// The operands of `tl.tuples`, in ascending order, and without repeats if the argument promises so.
    pub fn into_operands(mut self, argument: &Argument) -> Result<Vec<Array>> {
        let (rank, element) = (self.columns.len(), self.element);
        self.place(&argument.domains)?;
        order::sort(&mut self.keys, rank, self.values.as_mut().map(|values| (values, element.bytes())));
        if argument.sorted {
            order::drop_repeats(&mut self.keys, rank);
        }
        Ok(Array::tuples([self.rows, rank], self.keys, self.values.map(|values| (element, values))))
    }

    /// The tensor whose positions the rows give. No algebra is known here to supply a missing number
    /// or to add a repeated one, so a tensor of numbers must have each cell once.
    pub fn into_tensor(mut self, ty: &TensorType) -> Result<Array> {
        self.place(&ty.shape.iter().map(|&size| Domain::positional(size)).collect_vec())?;
        let flatten = |row| self.row(row).iter().zip(&ty.shape).fold(0, |at, (&key, size)| at * size + key as usize);
        let positions = (0..self.rows).map(flatten);
        if ty.element == Element::Bool {
            return Ok(Array::relation(&ty.shape, positions));
        }
        let cells = positions.zip(self.values.iter().flat_map(|values| values.chunks(ty.element.bytes()))).sorted();
        if !cells.as_slice().iter().map(|&(position, _)| position).eq(0..ty.cells()) {
            let message =
                format!("'{}' is a {ty}, which needs one row for each cell: its position and its value", self.name);
            return Err(Error::in_file(&self.path, message));
        }
        Ok(Array::dense(ty.clone(), Storage::Bytes(cells.flat_map(|(_, cell)| cell).copied().collect())))
    }

    /// Turns each key into a position in its domain.
    fn place(&mut self, domains: &[Domain]) -> Result<()> {
        let tables =
            self.columns.iter().zip(domains).enumerate().map(|(at, (column, domain))| {
                column.positions(domain).map_err(|entry| self.outside(at, entry, domain))
            });
        let tables = tables.collect::<Result<Vec<_>>>()?;
        for (key, table) in self.keys.iter_mut().zip(tables.iter().cycle()) {
            *key = table[*key as usize];
        }
        Ok(())
    }

    fn outside(&self, column: usize, entry: &Entry, domain: &Domain) -> Error {
        let row = (0..self.rows).map(|row| self.row(row)).find(|row| row[column] == entry.key).unwrap_or_default();
        let fact = row.iter().zip(&self.columns).filter_map(|(&key, column)| column.value_of(key)).join(", ");
        let message = format!(
            "the fact {}({fact}) is out of range: column {} is an axis of {}, counted from 0",
            self.name,
            column + 1,
            counted(domain.len(), "position"),
        );
        Error::at_line(&self.path, entry.line, message)
    }

    fn row(&self, row: usize) -> &[u32] {
        &self.keys[row * self.columns.len()..][..self.columns.len()]
    }
}

/// The rows so far.
struct Reader<'a> {
    path: &'a Path,
    schema: Schema<'a>,
    rows: usize,
    numberings: Vec<Numbering>,
    keys: Vec<u32>,
    values: Option<Vec<u8>>,
}

impl<'a> Reader<'a> {
    fn new(path: &'a Path, schema: Schema<'a>, valued: bool) -> Self {
        let numberings = (0..schema.rank).map(|_| Numbering::default()).collect();
        Self { path, schema, rows: 0, numberings, keys: Vec::new(), values: valued.then(Vec::new) }
    }

    fn push(&mut self, row: &Row) -> Result<()> {
        self.check_width(row, "")?;
        let refuse = |message: String| Error::at_line(self.path, row.line, message);
        if let Some(gap) = row.gap() {
            return Err(refuse(format!("column {} is empty; write \"\" for an empty name", gap + 1)));
        }
        if self.rows == MAX_AXIS {
            return Err(refuse(format!("there are more than {MAX_AXIS} rows")));
        }
        let mut fields = row.fields();
        for (numbering, field) in self.numberings.iter_mut().zip(&mut fields) {
            let key = numbering.key(field, row.line);
            self.keys.push(key.ok_or_else(|| refuse(super::NOT_UTF8.into()))?);
        }
        if let (Some(values), Some(field)) = (&mut self.values, fields.next()) {
            let (Schema { name, element, .. }, text) = (self.schema, String::from_utf8_lossy(field));
            let value = cell::parse(&text, element);
            value
                .ok_or_else(|| refuse(format!("'{name}' takes numbers of type {element}, not {text:?}")))?
                .write(element, values);
        }
        self.rows += 1;
        Ok(())
    }

    fn check_width(&self, row: &Row, advice: &str) -> Result<()> {
        let Schema { name, rank, element, .. } = self.schema;
        let (width, found) = (rank + usize::from(self.values.is_some()), row.fields().len());
        if found == width || width == 0 && row.fields().eq([super::EMPTY_TUPLE.as_bytes()]) {
            return Ok(());
        }
        if row.fields().any(|field| str::from_utf8(field).is_err()) {
            return Err(Error::at_line(self.path, row.line, super::NOT_UTF8));
        }
        let expected = match element {
            Element::Bool if rank == 0 => format!("'{name}' has no columns, and its one fact is written `()`"),
            Element::Bool => format!("'{name}' has {rank}"),
            _ if found == rank || found == rank + 1 => format!("the first row has {width}"),
            _ => format!("'{name}' has {rank} and then a value"),
        };
        Err(Error::at_line(
            self.path,
            row.line,
            format!("the row has {}, but {expected}{advice}", counted(found, "column")),
        ))
    }

    fn bytes(&self) -> usize {
        let numberings: usize = self.numberings.iter().map(Numbering::bytes).sum();
        numberings + size_of_val(&*self.keys) + self.values.as_ref().map_or(0, Vec::len)
    }
}
