//! `tl.propagate` by a queue of the changed nodes.
//!
//! Shapes are static, so a step has a fixed number of slots. It fills them with the edges that leave
//! the nodes at the front of the queue, and leaves the edges that do not fit for the next step.

use tl_dialect::*;

use super::{Ring, keys, running_sum};
use crate::hlo::Hlo;

/// The most edges that a step visits, and the most nodes that it takes from the queue.
const MAX_SLOTS: usize = 1 << 14;

/// As many sweeps over all edges take about as long as sorting them, and often make that needless.
const SWEEPS_BEFORE_SORTING: usize = 16;

/// The ticket of a node that may be put in the queue.
const FREE: i64 = -1;

pub struct Graph<'c> {
    ring: Ring<'c>,
    nodes: usize,
    /// The node that each edge leaves, or `nodes` if it is dropped.
    sources: Value<'c>,
    pairs: Value<'c>,
    weights: Option<Value<'c>>,
    is_sorted: bool,
}

/// The edges grouped by the node that they leave.
struct Adjacency<'c> {
    /// The numbers of the edges, sorted by source, unless that is promised to be their order.
    order: Option<Value<'c>>,
    /// Where in `order` the edges of each node start, and then where the last end.
    starts: Value<'c>,
}

/// What the loop carries.
#[derive(Clone, Copy)]
struct State<'c> {
    cells: Value<'c>,
    /// For each node, `FREE` or the slot that queued it. A fact is queued only once, so there it stands for `cells`.
    tickets: Value<'c>,
    /// A ring of nodes. Only the first may come twice, if it changes while its edges are being visited.
    queue: Value<'c>,
    head: Value<'c>,
    length: Value<'c>,
    /// The edges of the first node that have been visited.
    visited: Value<'c>,
    /// The passes over the queue that are complete. Each does at least what a sweep does.
    rounds: Value<'c>,
    /// The nodes that are left in this pass.
    due: Value<'c>,
}

impl<'c> State<'c> {
    fn of(values: &[Value<'c>]) -> Self {
        let [cells, tickets, queue, head, length, visited, rounds, due] =
            values.try_into().expect("the loop carries a state");
        Self { cells, tickets, queue, head, length, visited, rounds, due }
    }

    fn values(self) -> [Value<'c>; 8] {
        [self.cells, self.tickets, self.queue, self.head, self.length, self.visited, self.rounds, self.due]
    }
}

/// The edges that fill the slots of a step.
struct Batch<'c> {
    /// The nodes at the front of the queue, and whether this step is the first to visit each.
    front: Value<'c>,
    is_begun: Value<'c>,
    /// For each slot, the place of its source in `front`, its edge, and whether it has one.
    owners: Value<'c>,
    edges: Value<'c>,
    is_filled: Value<'c>,
    /// The number of nodes whose last edge is among these, and of the next node's edges that are visited then.
    finished: Value<'c>,
    visited: Value<'c>,
}

impl<'c> Graph<'c> {
    pub fn new(
        hlo: Hlo<'c>,
        ring: Ring<'c>,
        nodes: usize,
        pairs: Value<'c>,
        weights: Option<Value<'c>>,
        is_sorted: bool,
    ) -> Self {
        let [sources, targets] = [0, 1].map(|column| hlo.pick(pairs, 1, column));
        // The promise puts a row that lacks a target last. Without it, such a row is in order where it is.
        let is_kept = is_below(hlo, sources, nodes);
        let is_kept = if is_sorted { hlo.and(is_kept, is_below(hlo, targets, nodes)) } else { is_kept };
        Self { ring, nodes, sources: hlo.select(is_kept, sources, nodes), pairs, weights, is_sorted }
    }

    /// The cells at the fixpoint, and whether it was reached within `cap` rounds.
    pub fn propagate(&self, hlo: Hlo<'c>, start: Value<'c>, cap: usize) -> [Value<'c>; 2] {
        let (start, count) = (self.ring.clean(hlo, start), self.sources.ty().cells());
        if count == 0 {
            return [start, self.ring.is_sound(hlo, start)];
        }
        let (mut cells, mut changed, mut order) = (start, hlo.ne(start, self.ring.zeros(hlo, &[self.nodes])), None);
        if !self.is_sorted {
            let prepared = self.sort_if_needed(hlo, cells, changed);
            (cells, changed, order) = (prepared[0], prepared[1], Some(prepared[2]));
        }
        let adjacency = Adjacency { order, starts: self.starts(hlo) };
        let steps = hlo.open_while(&self.first_state(hlo, cells, changed).values(), |hlo, values| {
            let State { length, rounds, .. } = State::of(values);
            hlo.and(hlo.gt(length, 0_i64), hlo.lt(rounds, cap))
        });
        let inside = Hlo(Builder::at_end(steps.block(1)));
        inside.finish(&self.step(inside, &adjacency, State::of(&steps.block(1).arguments())).values());

        let last = State::of(&steps.results());
        let cells = if self.has_facts() { hlo.ne(last.tickets, FREE) } else { last.cells };
        [cells, hlo.and(hlo.eq(last.length, 0_i64), self.ring.is_sound(hlo, cells))]
    }

    fn has_facts(&self) -> bool {
        self.ring.algebra == Algebra::Boolean
    }

    /// The cells, those that have yet to be passed on, and the edges' numbers in the order of their sources.
    fn sort_if_needed(&self, hlo: Hlo<'c>, cells: Value<'c>, changed: Value<'c>) -> Vec<Value<'c>> {
        let ty = self.sources.ty();
        let numbers = |hlo: Hlo<'c>| hlo.iota(&ty.shape, Element::I32, 0);
        let sorted = |hlo| keys::order(hlo, self.sources);
        let sweep_first = |hlo: Hlo<'c>| {
            let [cells, changed] = self.sweep(hlo, cells, changed);
            vec![cells, changed, hlo.branch(hlo.any(changed), &ty, sorted, numbers)]
        };
        let is_unsorted = hlo.not(keys::are_ascending(hlo, self.sources));
        let types = [cells.ty(), changed.ty(), ty.clone()];
        hlo.branch_all(is_unsorted, &types, sweep_first, |hlo| vec![cells, changed, numbers(hlo)])
    }

    /// The cells after a few sweeps over all edges, and which of them the last one changed.
    fn sweep(&self, hlo: Hlo<'c>, cells: Value<'c>, changed: Value<'c>) -> [Value<'c>; 2] {
        let ring = self.ring;
        let sweeps = hlo.open_while(&[cells, changed, hlo.index(0)], |hlo, values| {
            hlo.and(hlo.any(values[1]), hlo.lt(values[2], SWEEPS_BEFORE_SORTING))
        });
        let (hlo, values) = (Hlo(Builder::at_end(sweeps.block(1))), sweeps.block(1).arguments());
        let sent = hlo.take(values[0], self.sources);
        let sent =
            self.weights.map_or(sent, |weights| ring.clean(hlo, ring.multiply(hlo, sent, ring.clean(hlo, weights))));
        let (targets, is_kept) = (hlo.pick(self.pairs, 1, 1), hlo.lt(self.sources, self.nodes));
        let next = scatter_where(hlo, is_kept, values[0], targets, sent, |hlo, a, b| ring.accumulate(hlo, a, b));
        hlo.finish(&[next, hlo.ne(next, values[0]), hlo.add(values[2], 1_i64)]);
        [sweeps.result(0), sweeps.result(1)]
    }

    fn starts(&self, hlo: Hlo<'c>) -> Value<'c> {
        let degrees = keys::histogram(hlo, self.sources, self.nodes);
        hlo.pad(running_sum::long(hlo, degrees), hlo.index(0), 0, [1, 0, 0])
    }

    /// The nodes and the edges of a step. A smaller step leaves the time to starting kernels. A larger
    /// one stays empty in a mesh or a road map, whose frontier is about the square root of its nodes.
    fn step_size(&self) -> [usize; 2] {
        let front = self.nodes.isqrt();
        let slots = (front * self.sources.ty().cells()).div_ceil(self.nodes);
        [front, slots].map(|count| count.min(MAX_SLOTS).next_multiple_of(running_sum::BLOCK))
    }

    fn first_state(&self, hlo: Hlo<'c>, cells: Value<'c>, changed: Value<'c>) -> State<'c> {
        let counts = running_sum::long(hlo, hlo.convert(changed, Element::I32));
        let empty = hlo.splat(&TensorType::new([(self.nodes + 1).next_power_of_two()], Element::I32), 0);
        let nodes = hlo.iota(&[self.nodes], Element::I32, 0);
        let queue = scatter_where(hlo, changed, empty, hlo.sub(counts, 1_i64), nodes, |_, _, new| new);
        let tickets = hlo.select(if self.has_facts() { cells } else { changed }, hlo.splat(&nodes.ty(), 0), FREE);
        let (length, zero) = (hlo.pick(counts, 0, self.nodes - 1), hlo.index(0));
        State { cells, tickets, queue, head: zero, length, visited: zero, rounds: zero, due: length }
    }

    fn step(&self, hlo: Hlo<'c>, adjacency: &Adjacency<'c>, state: State<'c>) -> State<'c> {
        let (batch, mut next) = (self.batch(hlo, adjacency, state), state);
        let targets = hlo.pick(hlo.take(self.pairs, batch.edges), 1, 1);
        let weights = self.weights.map(|weights| self.ring.clean(hlo, hlo.take(weights, batch.edges)));
        let mut is_improved = hlo.and(batch.is_filled, is_below(hlo, targets, self.nodes));
        if self.has_facts() {
            is_improved = weights.map_or(is_improved, |holds| hlo.and(is_improved, holds));
        } else {
            let (sent, old) =
                (hlo.take(hlo.take(state.cells, batch.front), batch.owners), hlo.take(state.cells, targets));
            let new =
                self.ring.accumulate(hlo, old, weights.map_or(sent, |weights| self.ring.multiply(hlo, sent, weights)));
            is_improved = hlo.and(is_improved, hlo.ne(new, old));
            next.cells =
                scatter_where(hlo, is_improved, state.cells, targets, new, |hlo, a, b| self.ring.accumulate(hlo, a, b));
            let free = hlo.splat(&batch.front.ty(), FREE);
            next.tickets = scatter_where(hlo, batch.is_begun, state.tickets, batch.front, free, |_, _, new| new);
        }
        next = enqueue(hlo, next, targets, is_improved);
        next.head = wrap(hlo, state.queue, hlo.add(state.head, batch.finished));
        (next.length, next.visited) = (hlo.sub(next.length, batch.finished), batch.visited);
        let due = hlo.sub(state.due, batch.finished);
        let ends_round = hlo.le(due, 0_i64);
        next.due = hlo.select(ends_round, next.length, due);
        next.rounds = hlo.add(state.rounds, hlo.convert(ends_round, Element::I32));
        next
    }

    fn batch(&self, hlo: Hlo<'c>, adjacency: &Adjacency<'c>, state: State<'c>) -> Batch<'c> {
        let [width, slots] = self.step_size();
        let (places, each) = (hlo.iota(&[width], Element::I32, 0), |scalar| hlo.fill(scalar, &[width]));
        let front = hlo.take(state.queue, wrap(hlo, state.queue, hlo.add(places, each(state.head))));
        let is_queued = hlo.lt(places, each(state.length));

        // Each node's edges take the slots from `begins` to `ends`, which may lie past the last.
        let visited = hlo.select(hlo.eq(places, 0_i64), each(state.visited), 0_i64);
        let firsts = hlo.add(hlo.take(adjacency.starts, front), visited);
        let left = hlo.sub(hlo.take(adjacency.starts, hlo.add(front, 1_i64)), firsts);
        let left = hlo.select(is_queued, hlo.min(left, slots + 1), 0_i64);
        let ends = running_sum::short(hlo, left);
        let begins = hlo.sub(ends, left);

        let numbers = hlo.iota(&[slots], Element::I32, 0);
        let owners = running_sum::short(hlo, keys::histogram(hlo, ends, slots));
        let total = |terms, condition| hlo.reduce(hlo.select(condition, terms, 0_i64), hlo.index(0), &[0], Hlo::add);
        let is_begun = hlo.and(is_queued, hlo.le(begins, slots));
        let fitted = hlo.add(hlo.sub(visited, begins), slots);
        let positions = hlo.add(hlo.take(hlo.sub(firsts, begins), owners), numbers);
        Batch {
            front,
            // A node with no edge in these slots stays as it is, unless it has none at all.
            is_begun: hlo
                .and(hlo.and(is_begun, hlo.eq(visited, 0_i64)), hlo.or(hlo.lt(begins, slots), hlo.le(ends, slots))),
            owners,
            edges: adjacency.order.map_or(positions, |order| hlo.take(order, positions)),
            is_filled: hlo.lt(owners, width),
            finished: total(hlo.splat(&ends.ty(), 1), hlo.and(is_queued, hlo.le(ends, slots))),
            visited: total(fitted, hlo.and(is_begun, hlo.gt(ends, slots))),
        }
    }
}

/// Appends, once each, the wanted nodes that are free.
fn enqueue<'c>(hlo: Hlo<'c>, state: State<'c>, nodes: Value<'c>, is_wanted: Value<'c>) -> State<'c> {
    // Most slots want nothing. If they all look at one node, they do not miss the cache.
    let has_ticket = |is_asked, tickets, ticket| {
        hlo.and(is_asked, hlo.eq(hlo.take(tickets, hlo.select(is_asked, nodes, 0_i64)), ticket))
    };
    let (shape, is_wanted) = (nodes.shape(), has_ticket(is_wanted, state.tickets, hlo.splat(&nodes.ty(), FREE)));
    let slots = hlo.iota(&shape, Element::I32, 0);
    let tickets = scatter_where(hlo, is_wanted, state.tickets, nodes, slots, Hlo::max);
    let wins = has_ticket(is_wanted, tickets, slots);
    let counts = running_sum::short(hlo, hlo.convert(wins, Element::I32));
    let last = hlo.fill(hlo.sub(hlo.add(state.head, state.length), 1_i64), &shape);
    let queue =
        scatter_where(hlo, wins, state.queue, wrap(hlo, state.queue, hlo.add(last, counts)), nodes, |_, _, new| new);
    State { tickets, queue, length: hlo.add(state.length, hlo.pick(counts, 0, shape[0] - 1)), ..state }
}

/// Places in a ring whose size is a power of two.
fn wrap<'c>(hlo: Hlo<'c>, ring: Value<'c>, places: Value<'c>) -> Value<'c> {
    hlo.and(places, ring.ty().cells() - 1)
}

fn is_below<'c>(hlo: Hlo<'c>, positions: Value<'c>, size: usize) -> Value<'c> {
    hlo.lt(hlo.bitcast(positions, Element::U32), size)
}

/// Combines cells into a vector at their positions, where a condition holds.
fn scatter_where<'c>(
    hlo: Hlo<'c>,
    condition: Value<'c>,
    vector: Value<'c>,
    positions: Value<'c>,
    cells: Value<'c>,
    combine: impl FnOnce(Hlo<'c>, Value<'c>, Value<'c>) -> Value<'c>,
) -> Value<'c> {
    let positions = hlo.select(condition, positions, -1_i64);
    hlo.scatter(vector, hlo.reshape(positions, &[positions.ty().cells(), 1]), cells, combine)
}
