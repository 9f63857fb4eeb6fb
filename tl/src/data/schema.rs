//! What the program and the user say of an input's file.

use tl_dialect::Element;

use crate::Progress;

/// A thing about an input's file that the file itself may leave in doubt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hint {
    /// Whether the first row of text is a header.
    Header(bool),
    /// What stands between the fields of text.
    Separator(String),
    /// The number of lines to pass over at the top of text.
    SkipLines(u64),
    /// The fields of text to take, in this order, counted from 0.
    Columns(Vec<usize>),
    /// The array lists facts, one in each row, rather than holding a cell for each possible fact.
    Rows,
    /// Every column of text but the values holds integers, however they are spelled: `007`, `7.0` or `7e0`.
    Integers,
}

/// What the fields of a column spell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    /// An integer if it is spelled as that integer prints, and else a name.
    Any,
    /// An integer in any spelling.
    Integer,
    Name,
}

/// What the program takes a file for.
#[derive(Clone, Copy)]
pub(crate) struct Schema<'a> {
    pub name: &'a str,
    pub rank: usize,
    pub element: Element,
    pub kinds: &'a [ColumnKind],
    /// That of the columns past the end of `kinds`.
    pub other_kinds: ColumnKind,
    pub header: Option<bool>,
    pub separator: Option<&'a str>,
    pub skipped_lines: u64,
    pub columns: Option<&'a [usize]>,
    pub lists_rows: bool,
    pub progress: Option<&'a Progress>,
}

impl<'a> Schema<'a> {
    pub fn new(name: &'a str, rank: usize, element: Element) -> Self {
        Self {
            name,
            rank,
            element,
            kinds: &[],
            other_kinds: ColumnKind::Any,
            header: None,
            separator: None,
            skipped_lines: 0,
            columns: None,
            lists_rows: false,
            progress: None,
        }
    }

    pub fn heeding(self, hint: &'a Hint) -> Self {
        match hint {
            Hint::Header(header) => Self { header: Some(*header), ..self },
            Hint::Separator(separator) => Self { separator: Some(separator), ..self },
            Hint::SkipLines(lines) => Self { skipped_lines: *lines, ..self },
            Hint::Columns(columns) => Self { columns: Some(columns), ..self },
            Hint::Rows => Self { lists_rows: true, ..self },
            Hint::Integers => Self { other_kinds: ColumnKind::Integer, ..self },
        }
    }

    pub fn kind(&self, column: usize) -> ColumnKind {
        self.kinds.get(column).copied().unwrap_or(self.other_kinds)
    }

    /// The columns of a row that ends in a value, if the input has values.
    pub fn most_columns(&self) -> usize {
        self.rank + usize::from(self.element != Element::Bool)
    }

    /// Whether a row of so many columns can be a fact.
    pub fn fits(&self, width: usize) -> bool {
        (self.rank..=self.most_columns()).contains(&width)
    }
}
