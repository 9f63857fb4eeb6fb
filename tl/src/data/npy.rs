//! NumPy's `.npy` files.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use ndarray::ArrayViewD;
use ndarray_npy::npy::header::{Header, Layout, ParseHeaderError, ReadHeaderError};
use tl_dialect::{Element, MAX_AXIS, Scalar, TensorType};

use super::cell::{self, Spelled};
use crate::array::Storage;
use crate::error::FileContext;
use crate::memory::Budget;
use crate::{Array, Error, Result};

/// The byte order marks of a type descriptor: the host's, and the other.
const ORDERS: (char, char) = if cfg!(target_endian = "little") { ('<', '>') } else { ('>', '<') };

/// A type descriptor without its byte order.
fn code(element: Element) -> String {
    let kind = match element {
        Element::Bool => 'b',
        // NumPy has no such type, and saves that of `ml_dtypes` as two raw bytes.
        Element::BF16 => 'V',
        _ if element.is_signed() => 'i',
        _ if element.is_unsigned() => 'u',
        _ if element.is_float() => 'f',
        _ => 'c',
    };
    format!("{kind}{}", element.bytes())
}

/// A file whose header has been read, and whose length agrees with it.
pub(crate) struct NpyFile {
    pub path: PathBuf,
    pub ty: TensorType,
    /// Where the cells start. The file is opened again, since a program may have thousands.
    offset: u64,
    layout: Layout,
    swapped: bool,
}

impl NpyFile {
    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |message: String| Error::in_file(path, message);
        let mut file = File::open(path).in_file(path)?;
        let Header { type_descriptor, layout, shape } = Header::from_reader(&mut file).map_err(|error| {
            refuse(match error {
                ReadHeaderError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.to_string(),
                ReadHeaderError::Parse(ParseHeaderError::MagicString) => "this is not a .npy file".into(),
                _ => "the .npy header is damaged or cut short".into(),
            })
        })?;
        let descriptor = type_descriptor.as_string().map_or("", String::as_str);
        let unordered = descriptor.trim_start_matches(['<', '>', '|', '=']);
        let element = Element::all().find(|&element| code(element) == unordered).ok_or_else(|| {
            refuse(format!("the dtype {type_descriptor} is not supported; save Booleans or numbers, as by `astype`"))
        })?;
        if shape.iter().any(|&size| size > MAX_AXIS) {
            return Err(refuse(format!("the shape {shape:?} has an axis of more than {MAX_AXIS} positions")));
        }
        let ty = TensorType::new(shape, element);
        let offset = file.stream_position().in_file(path)?;
        let stored = file.metadata().in_file(path)?.len().saturating_sub(offset);
        if ty.cells().checked_mul(element.bytes()).map(|bytes| bytes as u64) != Some(stored) {
            return Err(refuse(format!("the header promises a {ty}, but the data are {}", ByteSize(stored))));
        }
        Ok(Self { path: path.into(), ty, offset, layout, swapped: descriptor.starts_with(ORDERS.1) })
    }

    /// The cells of the input `name`, converted to the type that the program takes.
    pub fn read(&self, name: &str, to: Element, budget: &Budget) -> Result<Array> {
        let from = self.ty.element;
        if !cell::is_convertible(from, to) {
            let message = format!("'{name}' takes {to}, and making that of {from} could lose more than precision");
            return Err(Error::in_file(&self.path, message));
        }
        let copy = if from == to && !self.layout.is_fortran() { 0 } else { from.bytes().max(to.bytes()) };
        budget.admit_file(&self.path, name, self.ty.cells().saturating_mul(from.bytes() + copy))?;
        let mut bytes = self.row_major_bytes().in_file(&self.path)?;
        if from != to {
            let mut converted = Vec::with_capacity(self.ty.cells() * to.bytes());
            for (position, stored) in bytes.chunks_exact(from.bytes()).enumerate() {
                let value = Scalar::read(from, stored);
                let refuse = || self.unfit(name, to, position, value);
                cell::convert(value, to).ok_or_else(refuse)?.write(to, &mut converted);
            }
            bytes = converted;
        }
        Ok(Array::dense(self.ty.with_element(to), Storage::Bytes(bytes)))
    }

    fn unfit(&self, name: &str, to: Element, position: usize, value: Scalar) -> Error {
        let mut place = vec![0; self.ty.rank()];
        super::unflatten(position, &self.ty.shape, &mut place);
        let wanted = if to == Element::Bool { "only 0 and 1".into() } else { to.to_string() };
        let value = Spelled(value, self.ty.element);
        Error::in_file(&self.path, format!("'{name}' takes {wanted}, but the cell {place:?} is {value}"))
    }

    fn row_major_bytes(&self) -> io::Result<Vec<u8>> {
        let element = self.ty.element;
        let mut bytes = vec![0; self.ty.cells() * element.bytes()];
        let mut file = File::open(&self.path)?;
        file.seek(io::SeekFrom::Start(self.offset))?;
        file.read_exact(&mut bytes)?;
        if self.swapped {
            bytes.chunks_exact_mut(element.real().bytes()).for_each(<[u8]>::reverse);
        }
        if element == Element::Bool {
            bytes.iter_mut().for_each(|cell| *cell = u8::from(*cell != 0));
        }
        if self.layout.is_fortran() && !bytes.is_empty() {
            // The bytes of a cell are one more axis, which stays last.
            let rank = self.ty.rank();
            let stored: Vec<_> = self.ty.shape.iter().rev().copied().chain([element.bytes()]).collect();
            let axes: Vec<_> = (0..rank).rev().chain([rank]).collect();
            let view = ArrayViewD::from_shape(stored, &bytes).map_err(io::Error::other)?;
            bytes = view.permuted_axes(axes).as_standard_layout().into_owned().into_raw_vec_and_offset().0;
        }
        Ok(bytes)
    }
}

/// Writes a row at a time, so that a packed relation is never unpacked whole.
pub(crate) fn write(array: &Array, out: &mut impl Write) -> io::Result<()> {
    let element = array.ty().element;
    // An `f32` holds a `bf16` exactly, and NumPy can read it.
    let saved = if element == Element::BF16 { Element::F32 } else { element };
    let order = if saved.bytes() == 1 { '|' } else { ORDERS.0 };
    let type_descriptor = py_literal::Value::String(format!("{order}{}", code(saved)));
    let header = Header { type_descriptor, layout: Layout::Standard, shape: array.ty().shape.clone() };
    out.write_all(&header.to_bytes().map_err(io::Error::other)?)?;
    for row in (0..array.rows()).map(|row| array.dense_row(row)) {
        if saved == element {
            out.write_all(&row)?;
        } else {
            let mut widened = Vec::new();
            row.chunks_exact(element.bytes()).for_each(|cell| Scalar::read(element, cell).write(saved, &mut widened));
            out.write_all(&widened)?;
        }
    }
    Ok(())
}
