//! Exact or double-precision arithmetic on two cells of one kind. The caller rounds or wraps.

use std::cmp::Ordering;

use num_complex::Complex64;
use tl_dialect::Scalar::{self, Bool, Complex, Float, Int};
use tl_dialect::{Arithmetic, Comparison, Element};

pub fn float(cell: Scalar) -> f64 {
    complex(cell).re
}

pub fn complex(cell: Scalar) -> Complex64 {
    match cell {
        Bool(truth) => f64::from(truth).into(),
        Int(number) => (number as f64).into(),
        Float(number) => number.into(),
        Complex(real, imaginary) => Complex64::new(real, imaginary),
    }
}

pub fn from_complex(number: Complex64) -> Scalar {
    Complex(number.re, number.im)
}

pub fn integer(cell: Scalar) -> i128 {
    if let Int(number) = cell { number } else { float(cell) as i128 }
}

pub fn is_nan(cell: Scalar) -> bool {
    !matches!(cell, Bool(_) | Int(_)) && complex(cell).is_nan()
}

/// Equality under which a NaN equals a NaN.
pub fn same(a: Scalar, b: Scalar) -> bool {
    a == b || (is_nan(a) && is_nan(b))
}

/// Brings an integer into the range of its type by saturation. Other cells stay as they are.
pub fn saturate(cell: Scalar, element: Element) -> Scalar {
    element.range().map_or(cell, |(least, greatest)| Int(integer(cell).clamp(least, greatest)))
}

pub fn add(a: Scalar, b: Scalar) -> Scalar {
    match (a, b) {
        (Int(a), Int(b)) => Int(a + b),
        (Float(a), Float(b)) => Float(a + b),
        _ => from_complex(complex(a) + complex(b)),
    }
}

/// An integer product is exact in its low 64 bits.
pub fn multiply(a: Scalar, b: Scalar) -> Scalar {
    match (a, b) {
        (Int(a), Int(b)) => Int(a.wrapping_mul(b)),
        (Float(a), Float(b)) => Float(a * b),
        _ => from_complex(complex(a) * complex(b)),
    }
}

pub fn arithmetic(function: Arithmetic, a: Scalar, b: Scalar) -> Scalar {
    match (function, a, b) {
        (Arithmetic::Sub, Int(a), Int(b)) => Int(a - b),
        (Arithmetic::Sub, Float(a), Float(b)) => Float(a - b),
        (Arithmetic::Div, Float(a), Float(b)) => Float(a / b),
        (Arithmetic::Pow, Float(a), Float(b)) => Float(a.powf(b)),
        (Arithmetic::Mod, Int(a), Int(0)) => Int(a),
        (Arithmetic::Mod, Int(a), Int(b)) => Int((a % b + b) % b),
        (Arithmetic::Mod, ..) => {
            let (remainder, b) = (float(a) % float(b), float(b));
            Float(if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) { remainder + b } else { remainder })
        }
        (Arithmetic::Sub, ..) => from_complex(complex(a) - complex(b)),
        (Arithmetic::Div, ..) => from_complex(complex(a).fdiv(complex(b))),
        (Arithmetic::Pow, ..) => from_complex(complex(a).powc(complex(b))),
    }
}

/// `None` with a NaN, and for complex numbers that differ.
pub fn order(a: Scalar, b: Scalar) -> Option<Ordering> {
    match (a, b) {
        (Bool(a), Bool(b)) => Some(a.cmp(&b)),
        (Int(a), Int(b)) => Some(a.cmp(&b)),
        (Float(a), Float(b)) => a.partial_cmp(&b),
        _ => (a == b).then_some(Ordering::Equal),
    }
}

pub fn compare(comparison: Comparison, a: Scalar, b: Scalar) -> bool {
    order(a, b).map_or(comparison == Comparison::Ne, |order| match comparison {
        Comparison::Eq => order.is_eq(),
        Comparison::Ne => order.is_ne(),
        Comparison::Lt => order.is_lt(),
        Comparison::Le => order.is_le(),
        Comparison::Gt => order.is_gt(),
        Comparison::Ge => order.is_ge(),
    })
}

/// A NaN propagates.
pub fn minimum(a: Scalar, b: Scalar) -> Scalar {
    order(a, b).map_or(Float(f64::NAN), |order| if order.is_le() { a } else { b })
}

/// A NaN propagates.
pub fn maximum(a: Scalar, b: Scalar) -> Scalar {
    order(a, b).map_or(Float(f64::NAN), |order| if order.is_ge() { a } else { b })
}

/// `ln(e^a + e^b)`, without overflow.
pub fn log_add_exp(a: f64, b: f64) -> f64 {
    // The difference of two equal infinities is a NaN.
    let gap = if a == b { 0.0 } else { (a - b).abs() };
    a.max(b) + (-gap).exp().ln_1p()
}
