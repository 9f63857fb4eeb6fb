//! Splits a text file into rows of fields.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use csv_core::ReadFieldResult;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::error::FileContext;
use crate::{Error, Result};

/// The most bytes in a row. It keeps a stray quote from taking a whole file into memory.
const LONGEST_ROW: usize = 1 << 20;

const SEPARATORS: [u8; 4] = *b"\t,; ";

/// The fields of one row.
pub(super) struct Row {
    pub line: u64,
    bytes: Box<[u8]>,
    fields: Vec<Field>,
}

struct Field {
    span: Range<usize>,
    quoted: bool,
}

impl Row {
    pub fn new() -> Self {
        Self { line: 0, bytes: vec![0; LONGEST_ROW].into(), fields: Vec::new() }
    }

    pub fn fields(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.fields.iter().map(|field| &self.bytes[field.span.clone()])
    }

    /// The first column that holds nothing, not even a pair of quotes.
    pub fn gap(&self) -> Option<usize> {
        self.fields.iter().position(Field::is_gap)
    }
}

impl Field {
    fn is_gap(&self) -> bool {
        self.span.is_empty() && !self.quoted
    }
}

/// The rows of a file, without its comments and blank rows.
pub(super) struct Rows<'p> {
    lines: Lines<'p>,
    /// Souffle's reading: tabs separate, and every other character is data.
    strict: bool,
    most_columns: usize,
    separator: u8,
    /// Made at the first row, which shows the separator.
    splitter: Option<csv_core::Reader>,
    /// The line of the first comment that might be a row whose first name starts with `#` or `%`.
    pub row_like_comment: Option<u64>,
}

impl<'p> Rows<'p> {
    pub fn open(path: &'p Path, most_columns: usize) -> Result<Self> {
        let (extension, compressed) = super::extension(path);
        Ok(Self {
            lines: Lines::open(path, compressed)?,
            strict: extension == "facts",
            most_columns,
            separator: if extension == "csv" { b',' } else { b'\t' },
            splitter: None,
            row_like_comment: None,
        })
    }

    /// Reads the next row into `row`, and says whether there was one.
    pub fn read(&mut self, row: &mut Row) -> Result<bool> {
        while self.lines.advance()? {
            match self.lines.text.trim_ascii() {
                [] => {}
                [b'#' | b'%', comment @ ..] if !self.strict => {
                    if self.row_like_comment.is_none() && self.is_row_like(comment) {
                        self.row_like_comment = Some(self.lines.number);
                    }
                }
                _ => {
                    self.split(row)?;
                    // Spreadsheets pad rows with separators, and save blank ones as nothing else.
                    while row.fields.pop_if(|field| field.is_gap()).is_some() {}
                    if !row.fields.is_empty() {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }

    /// The likely cure, if there is one, for a first row of the wrong width.
    pub fn advice_on_width(&self, first: &Row) -> &'static str {
        if self.strict {
            "; a .facts file has only rows, with tabs between their columns"
        } else if first.fields.len() == 1 || self.separator == b' ' {
            "; if it is a title, start it with #"
        } else {
            ""
        }
    }

    fn is_row_like(&self, comment: &[u8]) -> bool {
        let starts_word = comment.first().is_some_and(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
        let separator = self.separator_of(comment);
        starts_word && comment.split(|&byte| byte == separator).count() == self.most_columns
    }

    /// The separator that stands outside the quotes of a line: the expected one if it does.
    fn separator_of(&self, line: &[u8]) -> u8 {
        if self.strict || self.most_columns < 2 || self.splitter.is_some() {
            return self.separator;
        }
        let unquoted = || line.trim_ascii().split(|&byte| byte == b'"').step_by(2);
        let occurs = |separator: &u8| unquoted().any(|part| part.contains(separator));
        [self.separator].into_iter().chain(SEPARATORS).find(occurs).unwrap_or(self.separator)
    }

    fn split(&mut self, row: &mut Row) -> Result<()> {
        self.separator = self.separator_of(&self.lines.text);
        let (lines, strict, separator) = (&mut self.lines, self.strict, self.separator);
        let build = || csv_core::ReaderBuilder::new().delimiter(separator).quoting(!strict).build();
        let splitter = self.splitter.get_or_insert_with(build);
        let is_padding = |byte: &&u8| !strict && (**byte == b' ' || **byte == b'\t' && separator != b'\t');
        let (path, line) = (lines.path, lines.number);
        let refuse = |message| Err(Error::at_line(path, line, message));

        row.line = line;
        row.fields.clear();
        let (mut at, mut end) = (0, 0);
        loop {
            at += lines.text[at..].iter().take_while(is_padding).count();
            let (start, quoted) = (end, !strict && lines.text[at] == b'"');
            let (source, is_last) = loop {
                let (outcome, read, written) = splitter.read_field(&lines.text[at..], &mut row.bytes[end..]);
                end += written;
                match outcome {
                    ReadFieldResult::Field { record_end } => break (&lines.text[at..at + read - 1], record_end),
                    ReadFieldResult::InputEmpty if lines.advance()? => at = 0,
                    _ => return refuse("a quote is never closed"),
                }
            };
            at += source.len() + 1;
            let padding = source.iter().rev().take_while(is_padding).count();
            if quoted && !source[..source.len() - padding].ends_with(b"\"") {
                return refuse("text follows a closing quote; quote the whole field, and double the quotes within it");
            }
            end -= padding;
            row.fields.push(Field { span: start..end, quoted });
            if is_last {
                return Ok(());
            }
        }
    }
}

/// The lines of a file, as UTF-8.
struct Lines<'p> {
    path: &'p Path,
    source: BufReader<Box<dyn Read>>,
    /// The current line, with the one byte that ends it. The LF of a CRLF is a line of its own.
    text: Vec<u8>,
    number: u64,
}

impl<'p> Lines<'p> {
    fn open(path: &'p Path, compressed: bool) -> Result<Self> {
        let file = File::open(path).in_file(path)?;
        let bytes: Box<dyn Read> = if compressed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let ended: Box<dyn Read> = Box::new(decoded.chain(&b"\n"[..]));
        Ok(Self { path, source: BufReader::with_capacity(1 << 16, ended), text: Vec::new(), number: 0 })
    }

    /// Moves to the next line, and says whether there is one.
    fn advance(&mut self) -> Result<bool> {
        let after_return = self.text.ends_with(b"\r");
        self.text.clear();
        while self.text.len() <= LONGEST_ROW {
            let input = self.source.fill_buf().in_file(self.path)?;
            let end = input.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let taken = end.map_or(input.len(), |end| end + 1);
            self.text.extend_from_slice(&input[..taken]);
            self.source.consume(taken);
            if end.is_some() || taken == 0 {
                self.number += u64::from(!(after_return && self.text == b"\n"));
                return Ok(taken > 0);
            }
        }
        Err(Error::at_line(self.path, self.number + 1, "the line is longer than 1 MiB"))
    }
}
