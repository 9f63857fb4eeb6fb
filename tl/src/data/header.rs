//! Tells a header from a fact, and says so where it cannot be sure.

use std::path::Path;

use itertools::Itertools;
use num_complex::Complex64;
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

/// Judges a first row by the columns of all the other rows. A row with a number is at worst a likely fact.
pub(super) fn judge(first: &Row, columns: &[&Column]) -> Verdict {
    if columns.is_empty() {
        return Verdict::Fact;
    }
    let row = values(first);
    let (keys, value) = row.split_at(columns.len());
    let spells_number = |value: &Value| is_number(value.to_string().as_bytes());
    if keys.iter().all(spells_number) {
        let is_among_numbers = columns.iter().all(|column| column.is_empty() || column.values().any(spells_number));
        return if is_among_numbers { Verdict::Fact } else { Verdict::LikelyFact };
    }
    let recurring = keys.iter().filter(|key| columns.iter().any(|column| column.values().contains(key))).count();
    let titles = keys.iter().filter(|key| is_title(key)).count();
    // Names such as `node1` and `user_7` fill whole columns.
    let titles = if titles > 0 && columns.iter().any(|column| is_mostly_titles(column)) { 0 } else { titles };
    let has_only_names = !has_number(first);
    match recurring {
        0 if has_only_names && (!value.is_empty() || columns.iter().any(|it| it.is_integers())) => Verdict::Header,
        0 if has_only_names && titles > 0 => Verdict::LikelyHeader,
        0 if titles == 0 && value.iter().any(|it| spells_number(it) && !is_year(it)) => Verdict::Fact,
        0 => Verdict::LikelyFact,
        _ if has_only_names && !value.is_empty() => Verdict::LikelyHeader,
        _ if recurring == keys.len() || titles == 0 => Verdict::Fact,
        _ if has_only_names && titles == keys.len() => Verdict::LikelyHeader,
        _ => Verdict::LikelyFact,
    }
}

fn is_title(value: &Value) -> bool {
    value.to_string().to_lowercase().split(|letter: char| !letter.is_alphabetic()).any(|word| TITLES.contains(&word))
}

/// The only number that is apt to head a column of values.
fn is_year(value: &Value) -> bool {
    matches!(value, Value::Number(1800..2200))
}

fn is_mostly_titles(column: &Column) -> bool {
    2 * column.values().filter(|value| is_title(value)).count() > column.values().count()
}

pub(super) fn has_number(row: &Row) -> bool {
    row.fields().any(is_number)
}

/// In any spelling that a value may have.
pub(super) fn is_number(field: &[u8]) -> bool {
    let text = String::from_utf8_lossy(field).replacen(',', ".", 1);
    // A lone `i` is a complex number too, but far more often a name.
    text.parse::<f64>().is_ok() || field.iter().any(u8::is_ascii_digit) && text.parse::<Complex64>().is_ok()
}

pub(super) fn values(row: &Row) -> Vec<Value> {
    row.fields().map(|field| Value::from_text(&String::from_utf8_lossy(field))).collect()
}

pub(super) fn skipped(path: &Path, row: &Row, name: &str) -> Note {
    let message = format!("`{}` is skipped as a header; {}", values(row).iter().join(", "), advice(name));
    Note::new(path, row.line, message)
}

pub(super) fn below_comment(path: &Path, row: &Row, name: &str) -> Note {
    let text = values(row).iter().join(", ");
    let message = format!("`{text}` is skipped as the header; if a comment above is that, leave out `--header {name}`");
    Note::new(path, row.line, message)
}

pub(super) fn repeated(path: &Path, line: u64) -> Note {
    Note::new(path, line, "the header stands here again, and is skipped again".into())
}

pub(super) fn like_fact(path: &Path, line: u64, name: &str, header_line: u64) -> Note {
    let advice = format!("`--skip-lines {name}={header_line}` in place of `--header` settles it");
    Note::new(path, line, format!("this row is the same as the header, and is read as a fact; {advice}"))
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
