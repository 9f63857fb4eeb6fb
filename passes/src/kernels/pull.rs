//! A sparse matrix times rows, with each result row pulling its terms.
//!
//! On a CPU a scatter adds one cell at a time on one core, while a sum of a few gathers is
//! vectorised and parallel. So the edges of each target are cut into groups of a fixed size. The
//! first group of every target is one such sum; only the further groups of busy targets are scattered.

use itertools::Itertools;
use tl_dialect::*;

use super::{Ring, keys, running_sum};
use crate::hlo::Hlo;

/// Narrower rows are scattered as fast.
pub const MIN_WIDTH: usize = 8;

const MAX_GROUP: usize = 16;

/// The further groups that one turn of the loop adds.
const CHUNK: usize = 256;

/// Whether few enough of the first groups would be empty, and the slots can be numbered.
pub fn pays(edges: usize, targets: usize) -> bool {
    edges >= CHUNK && 2 * edges >= targets && edges <= MAX_AXIS / 8
}

/// The edges in groups. A slot holds the number of an edge, or the number of edges if it is empty.
#[derive(Clone, Copy)]
pub struct Groups<'c> {
    /// `[slot, group]`: the first group of each target, and then the further ones.
    edges: Value<'c>,
    /// The target of each further group.
    targets: Value<'c>,
    /// How many chunks of further groups are in use.
    chunks: Value<'c>,
}

impl<'c> Groups<'c> {
    /// `targets` has the target of each edge, below `count` unless the edge is to be dropped.
    pub fn new(hlo: Hlo<'c>, targets: Value<'c>, count: usize) -> Self {
        let edges = targets.shape()[0];
        let size = (edges * 6).div_ceil(count * 5).clamp(2, MAX_GROUP);
        let (order, degrees) =
            (ascending_order(hlo, hlo.bitcast(targets, Element::U32)), keys::histogram(hlo, targets, count));
        let ends = running_sum::long(hlo, degrees);
        let starts = hlo.sub(ends, degrees);

        let further = hlo.div(hlo.max(hlo.sub(degrees, 1_i64), 0_i64), size);
        let (running, most) = (running_sum::long(hlo, further), (edges / size).next_multiple_of(CHUNK));
        let (group, owner) =
            (hlo.iota(&[most], Element::I32, 0), running_sum::long(hlo, keys::histogram(hlo, running, most)));
        let rank = hlo.add(hlo.sub(group, hlo.take(hlo.sub(running, further), owner)), 1_i64);
        let starts = hlo.concat(&[starts, hlo.add(hlo.take(starts, owner), hlo.mul(rank, size))], 0);
        let ends = hlo.concat(&[ends, hlo.take(ends, owner)], 0);

        let shape = [size, starts.shape()[0]];
        let position = hlo.add(hlo.spread(starts, 0, &shape), hlo.iota(&shape, Element::I32, 0));
        let slots = hlo.select(hlo.lt(position, hlo.spread(ends, 0, &shape)), hlo.take(order, position), edges);
        Self {
            edges: slots,
            targets: owner,
            chunks: hlo.div(hlo.add(hlo.pick(running, 0, count - 1), CHUNK - 1), CHUNK),
        }
    }

    /// Lays out a value of each edge by slot, with a scalar in the empty ones.
    pub fn arrange(self, hlo: Hlo<'c>, column: Value<'c>, filler: Value<'c>) -> Value<'c> {
        let is_edge = hlo.lt(self.edges, column.shape()[0]);
        hlo.select(is_edge, hlo.take(column, self.edges), hlo.fill(filler, &self.edges.shape()))
    }

    /// The sum for each target of its edges' terms. `term` takes a slot's entries of the arranged
    /// `tables` for some groups, and must give zero for an empty slot.
    pub fn add_up(
        self,
        hlo: Hlo<'c>,
        ring: Ring<'c>,
        tables: &[Value<'c>],
        term: impl Fn(Hlo<'c>, &[Value<'c>]) -> Value<'c>,
    ) -> Value<'c> {
        let [size, groups] = [0, 1].map(|axis| self.edges.shape()[axis]);
        let count = groups - self.targets.shape()[0];
        let sums = |hlo: Hlo<'c>, start, length| {
            let parts = tables.iter().map(|&table| hlo.dynamic_slice(table, 1, start, length)).collect_vec();
            let slot = |slot| term(hlo, &parts.iter().map(|&part| hlo.pick(part, 0, slot)).collect_vec());
            (1..size).fold(ring.clean(hlo, slot(0)), |sum, next| ring.accumulate(hlo, sum, slot(next)))
        };
        // Each chunk is summed a turn ahead, or XLA would move the sum into the scatter.
        let ahead = [sums(hlo, hlo.index(0), count), sums(hlo, hlo.index(count), CHUNK)];
        hlo.repeat_dynamic(self.chunks, &ahead, |hlo, chunk, carried| {
            let first = hlo.mul(chunk, CHUNK);
            let targets = hlo.reshape(hlo.dynamic_slice(self.targets, 0, first, CHUNK), &[CHUNK, 1]);
            let total = hlo.scatter(carried[0], targets, carried[1], |hlo, a, b| ring.add(hlo, a, b));
            vec![total, sums(hlo, hlo.add(first, count + CHUNK), CHUNK)]
        })[0]
    }
}

/// The edges' numbers in the order of their targets. Edges that are in order already are not sorted.
fn ascending_order<'c>(hlo: Hlo<'c>, targets: Value<'c>) -> Value<'c> {
    let ty = targets.ty().with_element(Element::I32);
    let as_given = |hlo: Hlo<'c>| hlo.iota(&ty.shape, Element::I32, 0);
    hlo.branch(keys::are_ascending(hlo, targets), &ty, as_given, |hlo| keys::order(hlo, targets))
}
