//! Writes a result as rows of text, straight from its cells.

use std::io::{self, Write};

use tl_dialect::{Element, Scalar, TensorType};
use tl_frontend::{Domain, Layout, Output, Value};

use super::cell::Spelled;
use crate::HostArray;
use crate::error::printable;

/// What a result's positions and cells stand for.
pub(crate) struct Legend {
    pub name: String,
    pub domains: Vec<Domain>,
    /// The value of the cells that get no row.
    pub absent: Option<Scalar>,
    /// The domain in which the cells are positions, if they are.
    pub labels: Option<Domain>,
    pub layout: Layout,
}

impl Legend {
    /// For a tensor of which only the type is known.
    pub fn positional(name: String, ty: &TensorType) -> Self {
        let domains = ty.shape.iter().map(|&size| Domain::positional(size)).collect();
        Self {
            name,
            domains,
            absent: (ty.element == Element::Bool).then_some(Scalar::Bool(false)),
            labels: None,
            layout: Layout::Array,
        }
    }
}

impl From<&Output> for Legend {
    fn from(output: &Output) -> Self {
        let absent = match output {
            Output { element: Element::Bool, .. } => Some(Scalar::Bool(false)),
            Output { labels: Some(_), .. } => Some(Scalar::Int(-1)),
            Output { absent, .. } => *absent,
        };
        Self {
            name: output.name.clone(),
            domains: output.domains.clone(),
            absent,
            labels: output.labels.clone(),
            layout: output.layout,
        }
    }
}

/// Who will read the rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    /// Every name is kept as it is, in quotes if need be.
    Program,
    /// Control characters are shown as escapes.
    Terminal,
}

impl Audience {
    pub fn new(is_terminal: bool) -> Self {
        if is_terminal { Self::Terminal } else { Self::Program }
    }

    fn spell(self, name: String) -> String {
        if self == Self::Terminal { printable(&quoted(name)) } else { quoted(name) }
    }
}

/// A result of one run.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub legend: &'a Legend,
    pub cells: Cells<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Cells<'a> {
    All(&'a HostArray),
    Listed { coordinates: &'a HostArray, values: Option<&'a HostArray> },
}

impl<'a> Table<'a> {
    /// Deals out the arrays of a run among its results.
    pub fn all(legends: &'a [Legend], arrays: &'a [HostArray]) -> Vec<Self> {
        let mut arrays = arrays.iter();
        let table = |legend: &'a Legend| {
            let first = arrays.next()?;
            let cells = match legend.layout {
                Layout::Array => Cells::All(first),
                Layout::Tuples { valued, .. } => {
                    Cells::Listed { coordinates: first, values: valued.then(|| arrays.next()).flatten() }
                }
            };
            Some(Self { legend, cells })
        };
        legends.iter().map_while(table).collect()
    }

    /// The number of rows.
    pub fn count(self) -> usize {
        match self.cells {
            Cells::All(array) => array.count(self.legend.absent),
            Cells::Listed { coordinates, .. } => listed_rows(self.legend, &coordinates.bytes_if(false)).count(),
        }
    }

    /// Writes a row for each cell that is not absent, in ascending order.
    pub fn write(self, audience: Audience, out: &mut impl Write) -> io::Result<()> {
        self.write_spelled("\t", &|name| audience.spell(name), out)
    }

    /// The same, with any separator and any spelling of names.
    pub fn write_spelled(
        self,
        separator: &str,
        spell: &dyn Fn(String) -> String,
        out: &mut impl Write,
    ) -> io::Result<()> {
        match self.cells {
            Cells::All(array) => write_all(self.legend, array, separator, spell, out),
            Cells::Listed { coordinates, values } => {
                write_listed(self.legend, coordinates, values, separator, spell, out)
            }
        }
    }
}

fn write_all(
    legend: &Legend,
    array: &HostArray,
    separator: &str,
    spell: &dyn Fn(String) -> String,
    out: &mut impl Write,
) -> io::Result<()> {
    let axes: Vec<_> = legend.domains.iter().map(|domain| Labels::new(domain, spell)).collect();
    let labels = legend.labels.as_ref().map(|domain| Labels::new(domain, spell));
    let element = array.ty().element;
    let leading = array.ty().shape.split_last().map_or(&[][..], |(_, leading)| leading);
    let (mut place, mut start) = (vec![0; leading.len()], Vec::new());
    for row in 0..array.rows() {
        super::unflatten(row, leading, &mut place);
        start.clear();
        for (axis, &position) in axes.iter().zip(&place) {
            axis.write(position, &mut start)?;
            start.extend(separator.bytes());
        }
        array.visit_present(row, legend.absent, |column, cell| {
            out.write_all(&start)?;
            match axes.last() {
                Some(axis) => axis.write(column, out)?,
                None if element == Element::Bool => out.write_all(super::EMPTY_TUPLE.as_bytes())?,
                None => {}
            }
            if element != Element::Bool {
                out.write_all(if axes.is_empty() { b"" } else { separator.as_bytes() })?;
                match (&labels, cell) {
                    (Some(labels), Scalar::Int(position)) => labels.write(position as usize, out)?,
                    _ => write!(out, "{}", Spelled(cell, element))?,
                }
            }
            out.write_all(b"\n")
        })?;
    }
    Ok(())
}

/// The rows of one cell keep their order.
fn write_listed(
    legend: &Legend,
    coordinates: &HostArray,
    values: Option<&HostArray>,
    separator: &str,
    spell: &dyn Fn(String) -> String,
    out: &mut impl Write,
) -> io::Result<()> {
    let axes: Vec<_> = legend.domains.iter().map(|domain| Labels::new(domain, spell)).collect();
    let coordinates = coordinates.bytes_if(false);
    let values = values.map(|values| (values.ty().element, values.bytes_if(false)));
    let mut rows: Vec<_> = listed_rows(legend, &coordinates).collect();
    rows.sort_by(|(_, one), (_, other)| positions(one).cmp(positions(other)));
    for (row, words) in rows {
        for (column, (axis, position)) in axes.iter().zip(positions(words)).enumerate() {
            out.write_all(if column == 0 { b"" } else { separator.as_bytes() })?;
            axis.write(position, out)?;
        }
        if let Some((element, bytes)) = &values {
            let cell = Scalar::read(*element, &bytes[row * element.bytes()..][..element.bytes()]);
            write!(out, "{}{}", if axes.is_empty() { "" } else { separator }, Spelled(cell, *element))?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// The number and the coordinates of each row that is no padding.
fn listed_rows<'a>(legend: &'a Legend, coordinates: &'a [u8]) -> impl Iterator<Item = (usize, &'a [[u8; 4]])> {
    let (words, rank) = (coordinates.as_chunks().0, legend.domains.len());
    let rows = if let Layout::Tuples { rows, .. } = legend.layout { rows } else { 0 };
    let is_inside = |words| positions(words).zip(&legend.domains).all(|(position, domain)| position < domain.len());
    (0..rows).map(move |row| (row, &words[row * rank..][..rank])).filter(move |&(_, words)| is_inside(words))
}

fn positions(words: &[[u8; 4]]) -> impl Iterator<Item = usize> {
    words.iter().map(|&word| u32::from_ne_bytes(word) as usize)
}

/// The values of an axis as text.
enum Labels {
    Positions,
    Fields(Vec<Box<str>>),
}

impl Labels {
    fn new(domain: &Domain, spell: &dyn Fn(String) -> String) -> Self {
        if domain.is_positional() {
            return Self::Positions;
        }
        let field = |position| match domain.value(position) {
            Value::Number(number) => number.to_string(),
            Value::Name(name) => spell(name),
        };
        Self::Fields((0..domain.len()).map(|position| field(position).into()).collect())
    }

    fn write(&self, position: usize, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Positions => out.write_all(itoa::Buffer::new().format(position).as_bytes()),
            Self::Fields(fields) => out.write_all(fields[position].as_bytes()),
        }
    }
}

/// The name, in quotes if it would not be read back without them.
fn quoted(name: String) -> String {
    let is_plain = !name.is_empty()
        && name.trim_ascii() == name
        && !name.starts_with(['#', '%', '\u{feff}'])
        && !name.contains(['"', '\t', '\n', '\r']);
    if is_plain { name } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}
