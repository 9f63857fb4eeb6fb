//! When the sweeps of a `tl.fixpoint` stop.

use itertools::{Itertools, izip};
use tl_dialect::*;

use super::scalar;
use crate::hlo::Hlo;

/// How many machine epsilons of the largest cell the step of a quiet sweep may come to.
const QUIET_FACTOR: f64 = 16.0;

/// How many of its largest steps a run of quiet sweeps may stray from its start.
const DRIFT_FACTOR: f64 = 8.0;

/// What the loop carries beside the states.
pub struct Progress<'c> {
    op: FixpointOp<'c>,
    /// Whether the last sweep left each state as it was.
    pub unchanged: Vec<Value<'c>>,
    counted: Value<'c>,
    /// The quiet sweeps in a row.
    quiet: Value<'c>,
    /// For each state with a tolerance, its value before those sweeps and the largest step in them.
    runs: Vec<[Value<'c>; 2]>,
}

impl<'c> Progress<'c> {
    pub fn start(hlo: Hlo<'c>, op: FixpointOp<'c>, states: &[Value<'c>]) -> Self {
        let tolerant =
            izip!(op.tolerances(), states).filter(|(tolerance, _)| op.sweeps().is_none() && tolerance.is_some());
        let runs =
            tolerant.map(|(_, &state)| [state, hlo.scalar(scalar::widened(state.element()).real(), 0)]).collect();
        let none = hlo.scalar(Element::I64, 0);
        Self { op, unchanged: vec![hlo.scalar(Element::Bool, false); states.len()], counted: none, quiet: none, runs }
    }

    pub fn into_values(self) -> Vec<Value<'c>> {
        [self.unchanged, vec![self.counted, self.quiet], self.runs.concat()].concat()
    }

    pub fn from_values(op: FixpointOp<'c>, values: &[Value<'c>]) -> Self {
        let (unchanged, rest) = values.split_at(op.initial().len());
        Self {
            op,
            unchanged: unchanged.to_vec(),
            counted: rest[0],
            quiet: rest[1],
            runs: rest[2..].as_chunks().0.to_vec(),
        }
    }

    pub fn goes_on(&self, hlo: Hlo<'c>) -> Value<'c> {
        let is_below_cap = hlo.lt(self.counted, self.op.sweeps().unwrap_or(self.op.cap()));
        hlo.and(is_below_cap, hlo.not(every(hlo, self.unchanged.clone())))
    }

    pub fn advance(self, hlo: Hlo<'c>, old: &[Value<'c>], new: &[Value<'c>]) -> Self {
        let op = self.op;
        if op.sweeps().is_some() {
            return Self { counted: hlo.add(self.counted, 1_i64), ..self };
        }
        if op.limit().is_none() && op.initial().iter().all(|state| state.element() == Element::Bool) {
            let (unchanged, kept_all) = izip!(old, new).map(|(&old, &new)| compare_facts(hlo, old, new)).unzip();
            let counts = hlo.convert(hlo.not(every(hlo, kept_all)), Element::I64);
            return Self { unchanged, counted: hlo.add(self.counted, counts), ..self };
        }
        let (mut unchanged, mut quiet, mut runs) = (Vec::new(), Vec::new(), Vec::new());
        for (tolerance, &old, &new) in izip!(op.tolerances(), old, new) {
            let Some(tolerance) = tolerance else {
                let is_same = hlo.all(are_same(hlo, old, new));
                unchanged.push(is_same);
                quiet.push(is_same);
                continue;
            };
            let [anchor, largest_step] = self.runs[runs.len()];
            let movement = Movement::of(hlo, anchor, old, new, tolerance);
            let largest_step = hlo.max(largest_step, movement.step);
            unchanged.push(movement.is_within_tolerance);
            quiet.push(movement.is_as_rounding(hlo, new.element(), largest_step));
            runs.push((anchor, largest_step, new));
        }
        let is_quiet = every(hlo, quiet);
        let restart = |(anchor, step, new)| [hlo.select(is_quiet, anchor, new), hlo.select(is_quiet, step, 0.0)];
        let quiet = hlo.select(is_quiet, hlo.add(self.quiet, 1_i64), 0_i64);
        let is_calm = hlo.ge(quiet, op.patience());
        let unchanged = unchanged.into_iter().map(|unchanged| hlo.or(unchanged, is_calm)).collect();
        Self {
            op,
            unchanged,
            counted: hlo.add(self.counted, 1_i64),
            quiet,
            runs: runs.into_iter().map(restart).collect(),
        }
    }
}

fn every<'c>(hlo: Hlo<'c>, flags: Vec<Value<'c>>) -> Value<'c> {
    flags.into_iter().tree_reduce(|a, b| hlo.and(a, b)).expect("there is a state")
}

/// Whether a relation, packed or not, is unchanged, and whether it kept all its facts; in one pass over it.
fn compare_facts<'c>(hlo: Hlo<'c>, old: Value<'c>, new: Value<'c>) -> (Value<'c>, Value<'c>) {
    let differences = [hlo.xor(old, new), hlo.and(old, hlo.not(new))];
    let (none, axes) = (hlo.scalar(old.element(), 0), Vec::from_iter(0..old.ty().rank()));
    let any = hlo.reduce_all(&differences, &[none; 2], &axes, |hlo, cells| {
        vec![hlo.or(cells[0], cells[2]), hlo.or(cells[1], cells[3])]
    });
    (hlo.eq(any[0], none), hlo.eq(any[1], none))
}

/// Where both cells are finite, how far apart they are, and the size of the second.
fn distances<'c>(hlo: Hlo<'c>, old: Value<'c>, new: Value<'c>) -> [Value<'c>; 3] {
    let [old, new] = [old, new].map(|state| hlo.convert(state, scalar::widened(state.element())));
    // The size of a complex number can overflow where its parts do not.
    let size = hlo.abs(new);
    [hlo.and(hlo.is_finite(old), hlo.is_finite(size)), hlo.abs(hlo.sub(new, old)), size]
}

/// Equality under which a NaN equals a NaN.
fn are_same<'c>(hlo: Hlo<'c>, old: Value<'c>, new: Value<'c>) -> Value<'c> {
    let equal = hlo.eq(old, new);
    if old.element().precision().is_some() { hlo.or(equal, hlo.and(hlo.is_nan(old), hlo.is_nan(new))) } else { equal }
}

/// How one sweep moved a state that has a tolerance.
struct Movement<'c> {
    is_within_tolerance: Value<'c>,
    /// Whether each cell that changed is finite before and after.
    is_measured: Value<'c>,
    /// The greatest change of a finite cell.
    step: Value<'c>,
    /// The greatest such cell.
    size: Value<'c>,
    /// The greatest distance from where the run of quiet sweeps began.
    drift: Value<'c>,
}

impl<'c> Movement<'c> {
    fn of(hlo: Hlo<'c>, anchor: Value<'c>, old: Value<'c>, new: Value<'c>, tolerance: f64) -> Self {
        let ([is_finite, change, size], [is_anchored, drift, _]) =
            (distances(hlo, old, new), distances(hlo, anchor, new));
        let is_same = are_same(hlo, old, new);
        let is_close = hlo.and(is_finite, hlo.le(change, hlo.mul(size, tolerance)));
        let fails = |excuse| hlo.convert(hlo.not(hlo.or(is_same, excuse)), size.element());
        let only = |is_kept, cells| hlo.select(is_kept, cells, 0.0);
        let cells = [
            fails(is_close),
            fails(is_finite),
            only(is_finite, change),
            only(is_finite, size),
            only(is_anchored, drift),
        ];
        let [moved, unmeasured, step, size, drift] = greatest_of_each(hlo, cells);
        Self { is_within_tolerance: hlo.eq(moved, 0.0), is_measured: hlo.eq(unmeasured, 0.0), step, size, drift }
    }

    /// `largest_step` is that of the run with this sweep.
    fn is_as_rounding(&self, hlo: Hlo<'c>, element: Element, largest_step: Value<'c>) -> Value<'c> {
        let epsilon = 0.5_f64.powi(element.precision().expect("only floats have a tolerance") as i32 - 1);
        let is_small = hlo.le(self.step, hlo.mul(self.size, QUIET_FACTOR * epsilon));
        let is_near = hlo.le(self.drift, hlo.mul(largest_step, DRIFT_FACTOR));
        every(hlo, vec![is_small, is_near, self.is_measured])
    }
}

/// In one pass, for floats that are not negative. Those are ordered as their bits are, and a CPU finds the greatest
/// integer far sooner.
fn greatest_of_each<'c, const N: usize>(hlo: Hlo<'c>, tensors: [Value<'c>; N]) -> [Value<'c>; N] {
    let (float, axes) = (tensors[0].element(), Vec::from_iter(0..tensors[0].ty().rank()));
    let integer = if float == Element::F64 { Element::I64 } else { Element::I32 };
    let bits = tensors.map(|tensor| hlo.bitcast(tensor, integer));
    let greatest = hlo.reduce_all(&bits, &[hlo.scalar(integer, 0); N], &axes, |hlo, cells| {
        izip!(&cells[..N], &cells[N..]).map(|(&a, &b)| hlo.max(a, b)).collect()
    });
    std::array::from_fn(|number| hlo.bitcast(greatest[number], float))
}
