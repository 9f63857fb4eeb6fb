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
    /// Whether it comes as two arrays: the coordinates of some cells, and their values.
    pub is_listed: bool,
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
            is_listed: false,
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
            is_listed: output.layout != Layout::Array,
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

/// Writes a row for each cell that is not absent, in ascending order.
pub(crate) fn write(legend: &Legend, array: &HostArray, audience: Audience, out: &mut impl Write) -> io::Result<()> {
    write_spelled(legend, array, "\t", &|name| audience.spell(name), out)
}

/// The same, with any separator and any spelling of names.
pub(crate) fn write_spelled(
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

/// Writes a row for each listed cell, in ascending order. Those of one cell keep their order.
pub(crate) fn write_listed(
    legend: &Legend,
    [coordinates, values]: [&HostArray; 2],
    audience: Audience,
    out: &mut impl Write,
) -> io::Result<()> {
    let axes: Vec<_> = legend.domains.iter().map(|domain| Labels::new(domain, &|name| audience.spell(name))).collect();
    let (element, values) = (values.ty().element, values.bytes_if(false));
    let mut rows: Vec<_> = listed_rows(legend, coordinates).collect();
    rows.sort_unstable();
    for (place, row) in rows {
        for (axis, position) in axes.iter().zip(place) {
            axis.write(position, out)?;
            out.write_all(b"\t")?;
        }
        writeln!(
            out,
            "{}",
            Spelled(Scalar::read(element, &values[row * element.bytes()..][..element.bytes()]), element)
        )?;
    }
    Ok(())
}

/// The positions in each row that is no padding, with its number.
pub(crate) fn listed_rows(legend: &Legend, coordinates: &HostArray) -> impl Iterator<Item = (Vec<usize>, usize)> {
    let (bytes, rank) = (coordinates.bytes_if(false), legend.domains.len());
    (0..coordinates.ty().shape[0]).filter_map(move |row| {
        let positions = bytes.as_chunks().0[row * rank..][..rank].iter().map(|&word| u32::from_ne_bytes(word) as usize);
        let inside =
            positions.zip(&legend.domains).map(|(position, domain)| (position < domain.len()).then_some(position));
        Some((inside.collect::<Option<_>>()?, row))
    })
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
