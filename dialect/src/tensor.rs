//! The types of the values that `tl` ops take and give.

use std::fmt;

use melior::ir::{Type, TypeLike};
use mlir_sys::*;

use crate::{Element, Interner};

/// The greatest size of an axis: coordinates are `i32`.
pub const MAX_AXIS: usize = i32::MAX as usize;

/// The cells that a word of a packed relation holds.
pub const WORD_BITS: usize = 32;

/// A ranked tensor type of static shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    /// The size of each axis.
    pub shape: Vec<usize>,
    /// The type of each cell.
    pub element: Element,
}

impl TensorType {
    /// The type of a shape and an element type.
    pub fn new(shape: impl Into<Vec<usize>>, element: Element) -> Self {
        Self { shape: shape.into(), element }
    }

    /// The type of rank 0.
    pub fn scalar(element: Element) -> Self {
        Self::new([], element)
    }

    /// The same shape with another element type.
    pub fn with_element(&self, element: Element) -> Self {
        Self::new(self.shape.clone(), element)
    }

    /// The type of the cells at one position of an axis.
    pub fn without_axis(&self, axis: usize) -> Self {
        Self::new([&self.shape[..axis], &self.shape[axis + 1..]].concat(), self.element)
    }

    /// The type of some tensors of this type, laid along a new first axis.
    #[doc(hidden)]
    pub fn with_rows(&self, rows: usize) -> Self {
        Self::new([&[rows], &self.shape[..]].concat(), self.element)
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of cells. It saturates, since a virtual tensor may have more than fit a word.
    pub fn cells(&self) -> usize {
        self.shape.iter().fold(1, |cells, &size| cells.saturating_mul(size))
    }

    /// The type of the words that hold a relation of this type, if it is one and has an axis.
    #[doc(hidden)]
    pub fn packed(&self) -> Option<Self> {
        let (last, leading) = self.shape.split_last().filter(|_| self.element == Element::Bool)?;
        Some(Self::new([leading, &[last.div_ceil(WORD_BITS)]].concat(), Element::U32))
    }

    /// The type in MLIR.
    #[doc(hidden)]
    pub fn to_mlir<'c>(&self, interner: Interner<'c>) -> Type<'c> {
        let shape: Vec<_> = self.shape.iter().map(|&size| size as i64).collect();
        let element = self.element.to_mlir(interner).to_raw();
        // SAFETY: the context is alive, and copies the shape.
        unsafe {
            Type::from_raw(mlirRankedTensorTypeGet(
                shape.len() as isize,
                shape.as_ptr(),
                element,
                mlirAttributeGetNull(),
            ))
        }
    }

    /// The tensor type that an MLIR type is, if it has a static shape, a known element type and no encoding.
    #[doc(hidden)]
    pub fn from_mlir(ty: Type) -> Option<Self> {
        let raw = ty.to_raw();
        // SAFETY: the type's kind is tested first, and each axis is in range.
        unsafe {
            if !mlirTypeIsARankedTensor(raw) || !mlirRankedTensorTypeGetEncoding(raw).ptr.is_null() {
                return None;
            }
            let sizes = (0..mlirShapedTypeGetRank(raw) as isize).map(|axis| mlirShapedTypeGetDimSize(raw, axis));
            let shape = sizes.map(|size| size.try_into().ok()).collect::<Option<_>>()?;
            Some(Self { shape, element: Element::from_mlir(Type::from_raw(mlirShapedTypeGetElementType(raw)))? })
        }
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("tensor<")?;
        self.shape.iter().try_for_each(|size| write!(out, "{size}x"))?;
        write!(out, "{}>", self.element)
    }
}
