//! Sorts and counts a vector of 32-bit keys.

use tl_dialect::*;

use super::Ring;
use crate::hlo::Hlo;

/// Whether no key is greater than the next. There must be a key.
pub fn are_ascending<'c>(hlo: Hlo<'c>, keys: Value<'c>) -> Value<'c> {
    let count = keys.shape()[0];
    hlo.all(hlo.le(hlo.slice(keys, 0, 0..count - 1), hlo.slice(keys, 0, 1..count)))
}

/// The positions of the keys, none of them negative, from the least key to the greatest.
pub fn order<'c>(hlo: Hlo<'c>, keys: Value<'c>) -> Value<'c> {
    // One operand that holds both key and position sorts several times as fast as two.
    let pairs = hlo.or(hlo.shl(hlo.convert(keys, Element::U64), 32_i64), hlo.iota(&keys.shape(), Element::U64, 0));
    hlo.convert(hlo.and(hlo.sort(&[pairs], 1)[0], MAX_AXIS), Element::I32)
}

/// For each number below `bound`, how many keys have that value.
pub fn histogram<'c>(hlo: Hlo<'c>, keys: Value<'c>, bound: usize) -> Value<'c> {
    let ring = Ring::of(Algebra::Real, keys);
    ring.scatter(hlo, ring.ones(hlo, &keys.shape()), hlo.reshape(keys, &[keys.ty().cells(), 1]), &[bound])
}
