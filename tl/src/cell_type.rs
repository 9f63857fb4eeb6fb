//! Rust's numbers as the cells of tensors, and `ndarray` arrays as row-major bytes.

use std::borrow::Cow;

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use ndarray::{ArrayBase, Data, DataMut, Dimension, IxDyn};
use num_complex::Complex;
use tl_dialect::{Element, TensorType};

use crate::array::Storage;
use crate::{Array, Error, Result};

/// A type that a tensor's cells can have: `bool`, an integer of 8 to 64 bits, `f32`, `f64`, `half`'s `f16` and
/// `bf16`, or a `num_complex::Complex` of `f32` or `f64`.
pub trait CellType: Copy + Default + Send + Sync + sealed::Bytes + 'static {
    /// The same type in the dialect.
    const ELEMENT: Element;
}

mod sealed {
    use super::*;

    pub trait Bytes: Sized {
        fn bytes(cells: &[Self]) -> Cow<'_, [u8]>;

        /// Sets the cells from the bytes that `write` fills in.
        fn fill(cells: &mut [Self], write: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()>;
    }
}

macro_rules! cell_types {
    ($($rust:ty => $element:ident),* ; |$cells:ident, $write:ident| $bytes:expr, $fill:expr) => {$(
        impl CellType for $rust {
            const ELEMENT: Element = Element::$element;
        }

        impl sealed::Bytes for $rust {
            fn bytes($cells: &[Self]) -> Cow<'_, [u8]> {
                $bytes
            }

            fn fill($cells: &mut [Self], $write: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
                $fill
            }
        }
    )*};
}

cell_types! {
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64, f32 => F32, f64 => F64;
    |cells, write| bytemuck::cast_slice(cells).into(), write(bytemuck::cast_slice_mut(cells))
}

cell_types! {
    f16 => F16, bf16 => BF16;
    |cells, write| bytemuck::cast_slice(cells.reinterpret_cast()).into(),
    write(bytemuck::cast_slice_mut(cells.reinterpret_cast_mut()))
}

cell_types! {
    bool => Bool;
    |cells, write| bytemuck::cast_slice(cells).into(), fill_from_parts(cells, write, |[byte]: [u8; 1]| byte != 0)
}

cell_types! {
    Complex<f32> => Complex64, Complex<f64> => Complex128;
    |cells, write| cells.iter().flat_map(|cell| [cell.re.to_ne_bytes(), cell.im.to_ne_bytes()]).flatten().collect(),
    fill_from_parts(cells, write, |[re, im]| Self { re, im })
}

fn fill_from_parts<T, Part: bytemuck::Pod, const N: usize>(
    cells: &mut [T],
    write: impl FnOnce(&mut [u8]) -> Result<()>,
    join: impl Fn([Part; N]) -> T,
) -> Result<()> {
    let mut parts = vec![Part::zeroed(); cells.len() * N];
    write(bytemuck::cast_slice_mut(&mut parts))?;
    cells.iter_mut().zip(parts.as_chunks().0).for_each(|(cell, &parts)| *cell = join(parts));
    Ok(())
}

/// An array's type and bytes, which are borrowed if they lie in row-major order.
pub(crate) fn row_major<T: CellType, S: Data<Elem = T>, D: Dimension>(
    array: &ArrayBase<S, D>,
) -> (TensorType, Cow<'_, [u8]>) {
    let bytes = match array.as_slice() {
        Some(cells) => T::bytes(cells),
        None => T::bytes(&Vec::from_iter(array.iter().copied())).into_owned().into(),
    };
    (TensorType::new(array.shape(), T::ELEMENT), bytes)
}

/// An array to hold a tensor of this type.
pub(crate) fn blank<T: CellType, D: Dimension>(ty: &TensorType) -> Result<ndarray::Array<T, D>> {
    let shape = D::from_dimension(&IxDyn(&ty.shape)).filter(|_| ty.element == T::ELEMENT);
    let refusal = || Error::Conversion { from: ty.clone(), element: T::ELEMENT, rank: D::NDIM.unwrap_or(ty.rank()) };
    shape.map(|shape| ndarray::Array::from_elem(shape, T::default())).ok_or_else(refusal)
}

/// Sets an array from the row-major bytes of a tensor of the type `ty`, which `write` fills in.
pub(crate) fn fill<T: CellType, S: DataMut<Elem = T>, D: Dimension>(
    array: &mut ArrayBase<S, D>,
    ty: &TensorType,
    write: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let found = TensorType::new(array.shape(), T::ELEMENT);
    if found != *ty {
        return Err(Error::WrongType { name: "array".into(), expected: ty.clone(), found });
    }
    if let Some(cells) = array.as_slice_mut() {
        return T::fill(cells, write);
    }
    let mut cells = vec![T::default(); ty.cells()];
    T::fill(&mut cells, write)?;
    array.iter_mut().zip(cells).for_each(|(place, cell)| *place = cell);
    Ok(())
}

impl Array {
    /// Copies the tensor into a new `ndarray` array.
    ///
    /// # Errors
    ///
    /// [`Error::Conversion`] if the cells are no `T`, or the rank is not that of `D`.
    pub fn to_ndarray<T: CellType, D: Dimension>(&self) -> Result<ndarray::Array<T, D>> {
        let mut array = blank(self.ty())?;
        fill(&mut array, self.ty(), |bytes| {
            bytes.copy_from_slice(&self.bytes_if(false));
            Ok(())
        })?;
        Ok(array)
    }
}

impl<S: Data<Elem: CellType>, D: Dimension> From<&ArrayBase<S, D>> for Array {
    fn from(array: &ArrayBase<S, D>) -> Self {
        let (ty, bytes) = row_major(array);
        Self::dense(ty, Storage::Bytes(bytes.into_owned()))
    }
}
