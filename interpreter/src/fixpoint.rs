//! When the sweeps of a `tl.fixpoint` stop, and whether its states have settled.

use std::rc::Rc;

use itertools::{Itertools, izip};
use num_complex::Complex64;
use tl_dialect::{Element, FixpointOp, Scalar};

use crate::algebra::Operations;
use crate::number::{complex, same};
use crate::tensor::Tensor;

/// How many machine epsilons of the largest cell the step of a quiet sweep may come to.
const QUIET_FACTOR: f64 = 16.0;

/// How many of its largest steps a run of quiet sweeps may stray from its start.
const DRIFT_FACTOR: f64 = 8.0;

type States = Vec<Rc<Tensor>>;

/// The last states, and then their flags.
pub fn run<E>(
    op: FixpointOp,
    initial: States,
    mut sweep: impl FnMut(States) -> Result<States, E>,
) -> Result<States, E> {
    let (states, flags) = match op.sweeps() {
        Some(sweeps) => ((0..sweeps).try_fold(initial, |states, _| sweep(states))?, vec![true; op.initial().len()]),
        None => settle(op, initial, sweep)?,
    };
    Ok(states.into_iter().chain(flags.into_iter().map(|flag| Rc::new(Tensor::flag(flag)))).collect())
}

fn settle<E>(
    op: FixpointOp,
    mut states: States,
    mut sweep: impl FnMut(States) -> Result<States, E>,
) -> Result<(States, Vec<bool>), E> {
    let tolerances = op.tolerances();
    let growth_is_free = op.limit().is_none() && states.iter().all(|state| state.ty().element == Element::Bool);
    let (cap, patience) = (op.cap(), op.patience());
    let (mut counted, mut quiet) = (0, 0);
    let (mut anchors, mut largest_steps) = (states.clone(), vec![0.0; states.len()]);
    let unchanged = loop {
        let before = states.clone();
        states = sweep(states)?;
        let changes = izip!(&before, &states, &tolerances)
            .map(|(old, new, &tolerance)| Change { old: old.cells(), new: new.cells(), tolerance })
            .collect_vec();
        counted += usize::from(!growth_is_free || changes.iter().any(Change::loses_a_fact));
        let mut runs = izip!(&changes, &anchors, &mut largest_steps);
        if runs.all(|(change, anchor, largest_step)| change.is_quiet(anchor, largest_step)) {
            quiet += 1;
        } else {
            (quiet, anchors, largest_steps) = (0, states.clone(), vec![0.0; states.len()]);
        }
        let unchanged = changes.iter().map(|change| quiet == patience || change.is_none()).collect_vec();
        if counted == cap || !unchanged.contains(&false) {
            break unchanged;
        }
    };
    let flags = izip!(unchanged, &states, op.algebras()).map(|(unchanged, state, algebra)| {
        let algebra = Operations::new(algebra, state.ty().element);
        unchanged && !state.cells().iter().any(|&cell| algebra.is_spoilt(cell))
    });
    let flags = flags.collect();
    Ok((states, flags))
}

/// What one sweep did to one state.
struct Change<'a> {
    old: &'a [Scalar],
    new: &'a [Scalar],
    tolerance: Option<f64>,
}

impl Change<'_> {
    fn pairs(&self) -> impl Iterator<Item = (Scalar, Scalar)> {
        self.old.iter().copied().zip(self.new.iter().copied())
    }

    fn is_none(&self) -> bool {
        let is_close = |pair| {
            finite(pair).zip(self.tolerance).is_some_and(|((old, new), by)| (new - old).norm() <= by * new.norm())
        };
        self.pairs().all(|(old, new)| same(old, new) || is_close((old, new)))
    }

    /// `anchor` is the state before this run of quiet sweeps, and `largest_step` the run's so far.
    fn is_quiet(&self, anchor: &Tensor, largest_step: &mut f64) -> bool {
        let Some(precision) = self.tolerance.and(anchor.ty().element.precision()) else { return self.is_none() };
        if !self.pairs().all(|(old, new)| same(old, new) || finite((old, new)).is_some()) {
            return false;
        }
        let largest = |from: &[Scalar], measure: fn(Complex64, Complex64) -> f64| {
            let pairs = from.iter().copied().zip(self.new.iter().copied()).filter_map(finite);
            pairs.map(|(old, new)| measure(old, new)).fold(0.0, f64::max)
        };
        let [step, drift] = [self.old, anchor.cells()].map(|from| largest(from, |old, new| (new - old).norm()));
        *largest_step = largest_step.max(step);
        let epsilon = 0.5_f64.powi(precision as i32 - 1);
        step <= QUIET_FACTOR * epsilon * largest(self.old, |_, new| new.norm()) && drift <= DRIFT_FACTOR * *largest_step
    }

    fn loses_a_fact(&self) -> bool {
        self.pairs().contains(&(true.into(), false.into()))
    }
}

fn finite((old, new): (Scalar, Scalar)) -> Option<(Complex64, Complex64)> {
    Some((complex(old), complex(new))).filter(|(old, new)| old.is_finite() && new.is_finite())
}
