use pjrt_sys as sys;

use crate::{Error, Result};

macro_rules! element_types {
    ($($(#[$doc:meta])* $name:ident = $raw:ident, $size:literal;)*) => {
        /// The type of a buffer's elements, which are in the host's byte order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum ElementType {
            $($(#[$doc])* $name,)*
        }

        impl ElementType {
            /// The bytes that one element takes.
            pub const fn bytes(self) -> usize {
                match self {
                    $(Self::$name => $size,)*
                }
            }

            pub(crate) fn to_raw(self) -> sys::PJRT_Buffer_Type {
                match self {
                    $(Self::$name => sys::$raw,)*
                }
            }

            pub(crate) fn from_raw(raw: sys::PJRT_Buffer_Type) -> Option<Self> {
                match raw {
                    $(sys::$raw => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

element_types! {
    /// `i1`: one byte that holds 0 or 1.
    Bool = PJRT_Buffer_Type_PJRT_Buffer_Type_PRED, 1;
    /// `i8`.
    I8 = PJRT_Buffer_Type_PJRT_Buffer_Type_S8, 1;
    /// `i16`.
    I16 = PJRT_Buffer_Type_PJRT_Buffer_Type_S16, 2;
    /// `i32`.
    I32 = PJRT_Buffer_Type_PJRT_Buffer_Type_S32, 4;
    /// `i64`.
    I64 = PJRT_Buffer_Type_PJRT_Buffer_Type_S64, 8;
    /// `ui8`.
    U8 = PJRT_Buffer_Type_PJRT_Buffer_Type_U8, 1;
    /// `ui16`.
    U16 = PJRT_Buffer_Type_PJRT_Buffer_Type_U16, 2;
    /// `ui32`.
    U32 = PJRT_Buffer_Type_PJRT_Buffer_Type_U32, 4;
    /// `ui64`.
    U64 = PJRT_Buffer_Type_PJRT_Buffer_Type_U64, 8;
    /// `f16`.
    F16 = PJRT_Buffer_Type_PJRT_Buffer_Type_F16, 2;
    /// `bf16`.
    Bf16 = PJRT_Buffer_Type_PJRT_Buffer_Type_BF16, 2;
    /// `f32`.
    F32 = PJRT_Buffer_Type_PJRT_Buffer_Type_F32, 4;
    /// `f64`.
    F64 = PJRT_Buffer_Type_PJRT_Buffer_Type_F64, 8;
    /// `complex<f32>`: the real part, then the imaginary part.
    Complex64 = PJRT_Buffer_Type_PJRT_Buffer_Type_C64, 8;
    /// `complex<f64>`: the real part, then the imaginary part.
    Complex128 = PJRT_Buffer_Type_PJRT_Buffer_Type_C128, 16;
}

impl ElementType {
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// The bytes of a dense array of this shape, unless that overflows.
    pub(crate) fn array_size(self, shape: &[usize]) -> Option<usize> {
        if shape.contains(&0) {
            return Some(0);
        }
        shape.iter().try_fold(self.bytes(), |bytes, &size| bytes.checked_mul(size))
    }

    /// Refuses a number of bytes that is not that of an array of a shape.
    pub(crate) fn check_length(self, shape: &[usize], bytes: usize) -> Result<()> {
        if self.array_size(shape) == Some(bytes) && shape.iter().all(|&size| i64::try_from(size).is_ok()) {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!("{bytes} bytes are not an array of {self:?} with shape {shape:?}")))
    }
}
