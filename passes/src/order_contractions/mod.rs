//! Splits each contraction into binary ones in the cheapest order, on the rows of its tuples where that pays.

mod rows;
mod search;
mod tuples;

use std::cell::OnceCell;

use itertools::Itertools;
use tl_dialect::*;

use crate::cost::{Bytes, Prices};
use crate::indices::{among, fresh, indices_of, without};
use crate::naming::nameless_before;
use crate::settings::{Outcome, Settings, Topic, pass};
use rows::{Origins, Rows, usable_tuples};
use search::{Plan, Search, Step};

pass!("tl-order-contractions", "Choose the order of each contraction, and where to use tuples as they are", run);

fn run<'c>(module: Op<'c>, settings: &Settings) -> Outcome<'c> {
    plan(module.descendants(), settings);
    Ok(())
}

/// Plans some ops, each after those that it uses.
pub fn plan(ops: Vec<Op>, settings: &Settings) {
    let mut origins = Origins::new();
    for op in ops {
        let replacement = match OpKind::of(op) {
            Some(OpKind::Contract(contraction)) => order(contraction, &origins, settings),
            Some(OpKind::Write(head)) => tuples::diagonal(head),
            Some(OpKind::Add(sum)) => tuples::unite(sum),
            Some(OpKind::Read(view)) => tuples::transpose(view),
            Some(OpKind::Nonlinearity(applied)) => {
                tuples::softmax(applied, |sum| order(sum, &origins, settings).unwrap_or(sum.result()))
            }
            _ => None,
        };
        if let Some(value) = replacement {
            value.definition().inspect(|last| last.set_location(op.location()));
            op.result(0).replace_uses(value);
            origins.insert(value, op);
        }
    }
    origins.into_values().for_each(Op::erase);
}

/// Why the terms of a contraction cannot be regrouped.
fn obstacle(op: ContractOp) -> Option<String> {
    let (algebra, addition) = (op.algebra(), op.addition());
    if algebra != addition {
        return Some(format!("the product of {algebra} does not distribute over {addition}"));
    }
    let lacking = [Law::Distributive, Law::Commutative].into_iter().find(|&law| !algebra.has(law));
    // Masks can meet each other only in a Boolean product, which forgets how many witnesses it had.
    let must_count = !algebra.is_semiring() && op.inputs().len() > 2;
    let lacking = lacking.or((must_count && !algebra.has(Law::Idempotent)).then_some(Law::Idempotent));
    lacking.map(|law| format!("{algebra} is not {law}"))
}

fn order<'c>(op: ContractOp<'c>, origins: &Origins<'c>, settings: &Settings) -> Option<Value<'c>> {
    let (operands, kept, element) = (op.operands(), op.result_indices(), op.result().element());
    let has_choice = operands.len() > 2 || operands.iter().any(|operand| TuplesOp::defining(operand.value).is_some());
    if operands.iter().any(|operand| operand.value.ty().cells() == 0) {
        return None;
    }
    if let Some(obstacle) = obstacle(op) {
        if has_choice {
            settings.remark(op.op(), Topic::Missed, format_args!("no reordering or use of tuples: {obstacle}"));
        }
        return None;
    }
    let algebra = op.multiplication();
    let tuples = operands.iter().map(|operand| usable_tuples(operand, algebra, element)).collect_vec();
    let counts = tuples.iter().map(|tuples| tuples.map(|tuples| tuples.coordinates().shape()[0])).collect();
    let plan = Search::new(&operands, counts, &kept, algebra, Prices::new(settings.target, algebra, element)).best();

    let shown = describe(&plan, &operands);
    if plan.work > 0.0 {
        let topic = if shown.contains(ON_TUPLES) { "on tuples" } else { "dense" };
        let peak = Bytes(plan.peak * if algebra == Algebra::Boolean { 0.125 } else { element.bytes() as f64 });
        settings.remark(op.op(), Topic::Plan, format_args!("contraction in {}, {topic}: {shown}", op.algebra()));
        settings.remark(
            op.op(),
            Topic::Cost,
            format_args!("{:.1e} operations on cells; the largest tensor takes {peak}", plan.work),
        );
    }
    let is_as_written = match &plan.step {
        Step::Operand(_) => true,
        Step::Pair(a, b) => [a, b].iter().all(|part| matches!(part.step, Step::Operand(_))),
        Step::Sum(_) => false,
    };
    (!is_as_written).then(|| {
        let builder = nameless_before(op.op());
        let row = fresh(builder.interner(), "row", &indices_of(&operands));
        let rows = tuples.iter().map(|_| OnceCell::new()).collect();
        let emitter = Emitter { builder, algebra, element, operands, tuples, rows, row, origins };
        let result = emitter.emit(&plan, &kept);
        let is_done = result.indices == kept && result.value.element() == element;
        if is_done { result.value } else { builder.contract(algebra, element, &[result], &kept).result() }
    })
}

const ON_TUPLES: &str = "tuples of ";

fn describe(plan: &Plan, operands: &[Indexed]) -> String {
    match &plan.step {
        Step::Operand(number) => {
            let Indexed { value, indices } = &operands[*number];
            let prefix = if plan.on_rows_of.is_some() { ON_TUPLES } else { "" };
            format!("{prefix}{}[{}]", name_in(value.location()).unwrap_or_default(), indices.join(", "))
        }
        Step::Pair(a, b) => format!("({} * {})", describe(a, operands), describe(b, operands)),
        Step::Sum(rows) => describe(rows, operands),
    }
}

struct Emitter<'a, 'c> {
    origins: &'a Origins<'c>,
    builder: Builder<'c>,
    algebra: Algebra<'c>,
    element: Element,
    operands: Vec<Indexed<'c>>,
    tuples: Vec<Option<TuplesOp<'c>>>,
    rows: Vec<OnceCell<Rows<'a, 'c>>>,
    row: Index<'c>,
}

impl<'a, 'c> Emitter<'a, 'c> {
    fn rows(&self, operand: usize) -> &Rows<'a, 'c> {
        self.rows[operand].get_or_init(|| {
            let tuples = self.tuples[operand].expect("the plan uses only tuples as rows");
            Rows::new(
                self.builder,
                tuples,
                self.operands[operand].indices.clone(),
                self.row,
                self.algebra,
                self.origins,
            )
        })
    }

    /// The indices that are among `preferred` come last and in that order, which saves transpositions.
    fn emit(&self, plan: &Plan<'c>, preferred: &[Index<'c>]) -> Indexed<'c> {
        let indices = [without(&plan.indices, preferred), among(preferred, &plan.indices)].concat();
        match (&plan.step, plan.on_rows_of) {
            (Step::Operand(number), None) => self.operands[*number].clone(),
            (Step::Operand(number), Some(_)) => self.rows(*number).weights(),
            (Step::Pair(a, b), None) => self.contract(&[self.emit(a, preferred), self.emit(b, preferred)], indices),
            (Step::Pair(a, b), Some(number)) => {
                let rows = self.rows(number);
                let factors = [a, b].map(|part| {
                    let factor = self.emit(part, preferred);
                    if part.on_rows_of.is_some() { factor } else { rows.gather(&factor) }
                });
                self.contract(&factors, [vec![rows.row], without(&indices, &rows.indices())].concat())
            }
            (Step::Sum(part), _) if part.on_rows_of.is_none() => self.contract(&[self.emit(part, preferred)], indices),
            (Step::Sum(part), _) => {
                let mut terms = self.emit(part, preferred);
                if self.is_mask(&terms) && !self.algebra.has(Law::Idempotent) {
                    terms.value =
                        self.builder.contract(self.algebra, self.element, &[terms.clone()], &terms.indices).result();
                }
                let algebra = if self.is_mask(&terms) { Algebra::Boolean } else { self.algebra };
                self.rows(part.on_rows_of.expect("only rows are scattered")).scatter(&terms, algebra, &indices)
            }
        }
    }

    fn is_mask(&self, operand: &Indexed) -> bool {
        operand.value.element() != self.element
    }

    fn contract(&self, factors: &[Indexed<'c>], kept: Vec<Index<'c>>) -> Indexed<'c> {
        let need_not_count = self.algebra.has(Law::Idempotent) || kept.len() == indices_of(factors).len();
        let stays_mask = need_not_count && factors.iter().all(|factor| self.is_mask(factor));
        let (algebra, element) =
            if stays_mask { (Algebra::Boolean, Element::Bool) } else { (self.algebra, self.element) };
        Indexed::new(self.builder.contract(algebra, element, factors, &kept).result(), kept)
    }
}
