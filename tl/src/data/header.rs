//! Tells a header from a fact, and says so where it cannot be sure.

use std::path::Path;

use itertools::Itertools;
use tl_frontend::Value;

use super::Note;
use super::column::Column;
use super::rows::Row;
use crate::Error;

/// Words that head columns far more often than they name things.
const TITLES: [&str; 24] = [
    "child",
    "dest",
    "destination",
    "dst",
    "entity",
    "from",
    "head",
    "id",
    "item",
    "key",
    "label",
    "name",
    "node",
    "object",
    "parent",
    "person",
    "source",
    "src",
    "subject",
    "tail",
    "target",
    "to",
    "user",
    "vertex",
];

/// What a first row is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Fact,
    LikelyFact,
    LikelyHeader,
    Header,
}

/// Judges a first row by the columns of all the other rows.
pub(super) fn judge(first: &Row, columns: &[&Column]) -> Verdict {
    let row = values(first);
    let recurs = |value: &Value| columns.iter().any(|column| column.values().contains(value));
    if columns.is_empty() || has_number(first) || row.iter().any(recurs) {
        return Verdict::Fact;
    }
    let has_value = row.len() > columns.len();
    if has_value || columns.iter().any(|column| column.is_integers()) {
        return Verdict::Header;
    }
    let is_title = |value: &Value| {
        value
            .to_string()
            .to_lowercase()
            .split(|letter: char| !letter.is_alphabetic())
            .any(|word| TITLES.contains(&word))
    };
    // Names such as `node1` and `user_7` fill whole columns.
    let titles_abound = || columns.iter().flat_map(|column| column.values()).any(is_title);
    if row.iter().any(is_title) && !titles_abound() { Verdict::LikelyHeader } else { Verdict::LikelyFact }
}

pub(super) fn has_number(row: &Row) -> bool {
    row.fields().any(is_number)
}

pub(super) fn is_number(field: &[u8]) -> bool {
    str::from_utf8(field).is_ok_and(|text| text.parse::<f64>().is_ok())
}

pub(super) fn values(row: &Row) -> Vec<Value> {
    row.fields().map(|field| Value::from_text(&String::from_utf8_lossy(field))).collect()
}

pub(super) fn skipped(path: &Path, row: &Row, name: &str) -> Note {
    let message = format!("`{}` is skipped as a header; {}", values(row).iter().join(", "), advice(name));
    Note::new(path, row.line, message)
}

pub(super) fn title(path: &Path, row: &Row, name: &str, last_line: u64) -> Note {
    let text = values(row).iter().join(", ");
    Note::new(path, row.line, format!("`{text}` is skipped as a title; `--skip-lines {name}={last_line}` settles it"))
}

pub(super) fn kept(path: &Path, line: u64, row: &[Value], name: &str) -> Note {
    Note::new(path, line, format!("`{}` is read as a fact; {}", row.iter().join(", "), advice(name)))
}

pub(super) fn ambiguous(path: &Path, row: &Row, name: &str) -> Error {
    let message = format!("`{}` may be a header or a fact; {}", values(row).iter().join(", "), advice(name));
    Error::at_line(path, row.line, message)
}

fn advice(name: &str) -> String {
    format!("`--header {name}` or `--no-header {name}` settles it")
}
