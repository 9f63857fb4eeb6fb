//! `tl.fixpoint` as a rolled `stablehlo.while`.

use itertools::{Itertools, izip};
use tl_dialect::*;

use super::Lowering;
use crate::choose_forms::is_worth_packing;
use crate::hlo::Hlo;
use crate::kernels::{Ring, scalar};

/// How many times the tolerance a quiet sweep may move a state, relative to its largest cell.
const QUIET_FACTOR: f64 = 16.0;

impl<'c> Lowering<'c> {
    /// The loop carries the states, whether the last sweep left each as it was, the number of
    /// counted sweeps, and the number of quiet ones in a row.
    pub(super) fn fixpoint(&self, op: FixpointOp<'c>) {
        let hlo = Hlo(Builder::before(op.op()));
        let packs = |state: &Value| Form::of(op.op()) == Form::Packed && is_worth_packing(&state.ty());
        let forms =
            op.initial().iter().map(|state| if packs(state) { Form::Packed } else { Form::Dense }).collect_vec();
        let lowered =
            |states: Vec<Value<'c>>| izip!(states, &forms).map(|(state, &form)| self.get(state, form)).collect_vec();
        let bind = |states: Vec<Value<'c>>, values: &[Value<'c>]| {
            izip!(states, &forms, values).for_each(|(state, &form, &value)| self.set(state, form, value))
        };
        self.admits(op.op(), Form::of(op.op()));

        let count = forms.len();
        let progress = [vec![hlo.scalar(Element::Bool, false); count], vec![hlo.scalar(Element::I64, 0); 2]].concat();
        let sweeps = hlo.open_while(&[lowered(op.initial()), progress].concat(), |hlo, carried| {
            let may_go_on = hlo.lt(carried[2 * count], op.sweeps().unwrap_or(op.cap()));
            carried[count..2 * count]
                .iter()
                .copied()
                .reduce(|a, b| hlo.and(a, b))
                .map_or(may_go_on, |done| hlo.and(may_go_on, hlo.not(done)))
        });

        let (body, carried) = (sweeps.block(1), sweeps.block(1).arguments());
        let inside = Hlo(Builder::at_end(body));
        bind(op.body().arguments(), &carried);
        op.body().ops().into_iter().for_each(|op| inside.0.take(op));
        let yielded = body.yielded();
        self.block(body);
        let next = lowered(yielded);
        let progress = match op.sweeps() {
            Some(_) => {
                [&carried[count..2 * count], &[inside.add(carried[2 * count], 1_i64), carried[2 * count + 1]]].concat()
            }
            None => measure_progress(inside, op, &carried, &next),
        };
        inside.finish(&[next, progress].concat());

        let last = sweeps.results();
        bind(op.states(), &last);
        for (flag, algebra, &state, &unchanged) in izip!(op.flags(), op.algebras(), &last, &last[count..]) {
            let settled = || hlo.and(unchanged, Ring::of(algebra, state).is_sound(hlo, state));
            self.set_dense(flag, if op.sweeps().is_some() { hlo.scalar(Element::Bool, true) } else { settled() });
        }
    }
}

fn measure_progress<'c>(hlo: Hlo<'c>, op: FixpointOp<'c>, carried: &[Value<'c>], next: &[Value<'c>]) -> Vec<Value<'c>> {
    let [counted, quiet_run] = [0, 1].map(|offset| carried[2 * next.len() + offset]);
    if op.limit().is_none() && op.initial().iter().all(|state| state.element() == Element::Bool) {
        let (unchanged, shrank): (Vec<_>, Vec<_>) =
            izip!(carried, next).map(|(&old, &new)| compare_facts(hlo, old, new)).unzip();
        let counts = shrank.into_iter().reduce(|a, b| hlo.or(a, b)).expect("there is a state");
        return [unchanged, vec![hlo.add(counted, hlo.convert(counts, Element::I64)), quiet_run]].concat();
    }
    let compared = izip!(0.., carried, next).map(|(state, &old, &new)| compare(hlo, old, new, op.tolerance_of(state)));
    let (unchanged, quiet): (Vec<_>, Vec<_>) = compared.unzip();
    let is_quiet = quiet.into_iter().reduce(|a, b| hlo.and(a, b)).expect("there is a state");
    let quiet_run = hlo.select(is_quiet, hlo.add(quiet_run, 1_i64), 0_i64);
    let is_calm = hlo.ge(quiet_run, op.patience());
    unchanged
        .into_iter()
        .map(|unchanged| hlo.or(unchanged, is_calm))
        .chain([hlo.add(counted, 1_i64), quiet_run])
        .collect()
}

/// Whether a relation, packed or not, is unchanged, and whether it lost a fact; in one pass over it.
fn compare_facts<'c>(hlo: Hlo<'c>, old: Value<'c>, new: Value<'c>) -> (Value<'c>, Value<'c>) {
    let differences = [hlo.xor(old, new), hlo.and(old, hlo.not(new))];
    let (none, axes) = (hlo.scalar(old.element(), 0), Vec::from_iter(0..old.ty().rank()));
    let any = hlo.reduce_all(&differences, &[none; 2], &axes, |hlo, cells| {
        vec![hlo.or(cells[0], cells[2]), hlo.or(cells[1], cells[3])]
    });
    (hlo.eq(any[0], none), hlo.ne(any[1], none))
}

/// Whether a state is unchanged, and whether the sweep was quiet for it.
fn compare<'c>(hlo: Hlo<'c>, old: Value<'c>, new: Value<'c>, tolerance: Option<f64>) -> (Value<'c>, Value<'c>) {
    let mut same = hlo.eq(old, new);
    if old.element().precision().is_some() {
        same = hlo.or(same, hlo.and(hlo.is_nan(old), hlo.is_nan(new)));
    }
    let Some(tolerance) = tolerance else {
        let unchanged = hlo.all(same);
        return (unchanged, unchanged);
    };
    let [old, new] = [old, new].map(|state| hlo.convert(state, scalar::widened(state.element())));
    let (change, size, is_finite) =
        (hlo.abs(hlo.sub(new, old)), hlo.abs(new), hlo.and(hlo.is_finite(old), hlo.is_finite(new)));
    let is_close = hlo.and(is_finite, hlo.le(change, hlo.mul(size, tolerance)));
    let [largest_change, largest_size] = [change, size].map(|cells| hlo.greatest(hlo.select(is_finite, cells, 0.0)));
    (hlo.all(hlo.or(same, is_close)), hlo.le(largest_change, hlo.mul(largest_size, QUIET_FACTOR * tolerance)))
}
