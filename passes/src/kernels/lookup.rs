//! The cells of a list of tuples at some coordinates, by binary search and without the tensor.

use tl_dialect::*;

use super::{Ring, subscripts};
use crate::hlo::Hlo;

/// Filling this many bytes takes about as long as sorting or looking up one row.
const BYTES_PER_ROW: usize = 2048;

/// Whether searching beats building the tensor, and its cells can be numbered.
pub fn pays(ty: &TensorType, rows: usize, queries: usize) -> bool {
    let stored = ty.packed().unwrap_or(ty.clone());
    let is_large = stored.cells() / BYTES_PER_ROW * stored.element.bytes() > rows + queries;
    rows > 0 && queries > 0 && is_large && ty.cells() < i64::MAX as usize
}

/// The number of each row's cell in row-major order, with the coordinates clamped to their axes.
fn cell_numbers<'c>(hlo: Hlo<'c>, coordinates: Value<'c>, shape: &[usize]) -> Value<'c> {
    let first = hlo.splat(&TensorType::new(&coordinates.shape()[..1], Element::I64), 0);
    shape.iter().enumerate().fold(first, |number, (axis, &size)| {
        let position = hlo.min(hlo.max(hlo.pick(coordinates, 1, axis), 0_i64), size - 1);
        hlo.add(hlo.mul(number, size), hlo.convert(position, Element::I64))
    })
}

/// For each query, how many of the ascending keys are below it.
fn count_below<'c>(hlo: Hlo<'c>, keys: Value<'c>, queries: Value<'c>) -> Value<'c> {
    let (count, ty) = (keys.shape()[0], queries.ty().with_element(Element::I32));
    hlo.repeat(count.ilog2() as usize + 1, &[hlo.splat(&ty, 0)], |hlo, turn, found| {
        let further = hlo.add(found[0], hlo.fill(hlo.shr(hlo.index(1 << count.ilog2()), turn), &ty.shape));
        let is_below = hlo.and(hlo.le(further, count), hlo.lt(hlo.take(keys, hlo.sub(further, 1_i64)), queries));
        vec![hlo.select(is_below, further, found[0])]
    })[0]
}

/// The cell at each row of `queries` of the tensor of a shape that has `values` at `coordinates`.
pub fn cells<'c>(
    hlo: Hlo<'c>,
    ring: Ring<'c>,
    [coordinates, values, queries]: [Value<'c>; 3],
    shape: &[usize],
) -> Value<'c> {
    let (keys, rows) = (cell_numbers(hlo, coordinates, shape), coordinates.shape()[0]);
    let sorted = hlo.sort(&[keys], 1)[0];
    // The values of a repeated tuple are added up at its first place in the order.
    let places = hlo.select(subscripts::are_inside(hlo, coordinates, shape), count_below(hlo, sorted, keys), -1_i64);
    let sums = ring.scatter(hlo, values, hlo.reshape(places, &[rows, 1]), &[rows]);

    let wanted = cell_numbers(hlo, queries, shape);
    let found = count_below(hlo, sorted, wanted);
    ring.mask(hlo, hlo.eq(hlo.take(sorted, found), wanted), hlo.take(sums, found))
}
