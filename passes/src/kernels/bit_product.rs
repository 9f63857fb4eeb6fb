//! Products of packed matrices by the method of four Russians: one look-up for eight pivots.
//!
//! All tensors here are `[batch, rows, words]`.

use tl_dialect::*;

use super::{Ring, bits};
use crate::hlo::Hlo;

const GROUP: usize = 8;
const ENTRIES: usize = 1 << GROUP;

/// With fewer rows than this, building the tables costs more than they save.
pub const MIN_ROWS: usize = 256;

/// For each group of rows, all their unions: entry `m` joins the rows whose bit is set in `m`.
fn union_tables<'c>(hlo: Hlo<'c>, rows: Value<'c>) -> Value<'c> {
    let [batch, count, width] = [0, 1, 2].map(|axis| rows.shape()[axis]);
    let groups = hlo.reshape(rows, &[batch * count / GROUP, GROUP, width]);
    let shape = [batch * count / GROUP, ENTRIES, width];
    // Without a loop, XLA computes each entry again inside the gather that reads it.
    let tables = hlo.repeat(GROUP, &[Ring::WORDS.zeros(hlo, &shape)], |hlo, bit, tables| {
        let is_member = bits::has_bit(hlo, hlo.iota(&shape, Element::U32, 1), hlo.fill(bit, &shape));
        let row = hlo.spread(hlo.dynamic_pick(groups, 1, bit), 1, &shape);
        vec![hlo.or(tables[0], Ring::WORDS.mask(hlo, is_member, row))]
    });
    hlo.reshape(tables[0], &[shape[0] * ENTRIES, width])
}

/// `sum` joined with the product of a few words of each row, `selectors`, and the rows that they select.
pub fn add_thin_product<'c>(hlo: Hlo<'c>, sum: Value<'c>, selectors: Value<'c>, rows: Value<'c>) -> Value<'c> {
    let (tables, groups) = (union_tables(hlo, rows), rows.shape()[1] / GROUP);
    let first_table = hlo.mul(hlo.iota(&sum.shape()[..2], Element::I32, 0), groups * ENTRIES);
    (0..groups).fold(sum, |sum, group| {
        let word = hlo.pick(selectors, 2, group * GROUP / WORD_BITS);
        let entry = hlo.convert(hlo.and(hlo.shr(word, group * GROUP % WORD_BITS), ENTRIES - 1), Element::I32);
        hlo.or(sum, hlo.take(tables, hlo.add(hlo.add(first_table, group * ENTRIES), entry)))
    })
}

/// The product of `a` and `b`, which has a row for each bit of a row of `a`.
pub fn product<'c>(hlo: Hlo<'c>, a: Value<'c>, b: Value<'c>) -> Value<'c> {
    let [batch, rows, steps] = [0, 1, 2].map(|axis| a.shape()[axis]);
    let none = Ring::WORDS.zeros(hlo, &[batch, rows, b.shape()[2]]);
    hlo.repeat(steps, &[none], |hlo, word, sum| {
        let selected = hlo.dynamic_slice(b, 1, hlo.mul(word, WORD_BITS), WORD_BITS);
        vec![add_thin_product(hlo, sum[0], hlo.dynamic_slice(a, 2, word, 1), selected)]
    })[0]
}
