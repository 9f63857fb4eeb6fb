//! The flags that say whether a run's answer can be trusted.

use tl_dialect::{Algebra, Comparison, Scalar, Subscript, Value};

use super::{Emitter, term::Mode};
use crate::{
    Semiring, Span,
    error::counted,
    model::{Kind, Node, Op, TensorId},
    syntax::Brackets,
    types::element,
};

/// A flag that must be true, after the error if it is not.
pub type Check<'c> = (String, Value<'c>);

impl<'c> Emitter<'_, 'c> {
    pub fn settled(self, id: TensorId, flag: Value<'c>) -> Check<'c> {
        let tensor = &self.model()[id];
        let span = tensor.clauses().next().map_or(tensor.name.span, |clause| clause.span);
        self.check(span, &format!("the recursion of '{}' does not settle", tensor.name), flag)
    }

    /// The laws of these semirings, on which the passes rely, hold only without negative numbers.
    pub fn not_negative(self, id: TensorId, weights: Value<'c>, span: Span) -> Option<Check<'c>> {
        let tensor = &self.model()[id];
        let Kind::Weighted(semiring @ (Semiring::MaxProduct | Semiring::Counting)) = tensor.kind else { return None };
        (weights.element().is_float() || weights.element().is_signed()).then(|| {
            let message = format!("'{}' has a negative weight, which {semiring} does not allow", tensor.name);
            self.check(span, &message, self.nowhere(weights, Comparison::Lt, Scalar::Int(0)))
        })
    }

    /// The checks of a tensor whose value is final.
    pub fn checks(self, id: TensorId) -> Vec<Check<'c>> {
        let (tensor, value) = (&self.model()[id], self.value(id));
        let mut checks = self.preconditions(id);
        if !matches!(tensor.kind, Kind::Weighted(Semiring::MaxProduct | Semiring::Counting)) {
            return checks;
        }
        for definition in tensor.definitions() {
            let mode = Mode::new(tensor.kind, definition.reducer, self.types().working(self.model(), id, definition));
            let factors = definition.clauses.iter().flat_map(|clause| clause.body.factors());
            for node in factors.filter(|node| node.read().is_none_or(|read| read.brackets == Brackets::Square)) {
                let weights = self.factor(node, mode).into_iter();
                checks.extend(weights.filter_map(|cells| self.at(node.span).not_negative(id, cells.value, node.span)));
            }
        }
        if let Some((_, greatest)) = value.element().range() {
            let message = format!("a count in '{}' is too large for {}", tensor.name, element::name(value.element()));
            checks.push(self.check(
                tensor.name.span,
                &message,
                self.nowhere(value, Comparison::Eq, Scalar::Int(greatest)),
            ));
        }
        checks
    }

    /// Index arrays must stay within their axes, and the lists of searches must ascend.
    fn preconditions(self, id: TensorId) -> Vec<Check<'c>> {
        let (model, mut checks) = (self.model(), Vec::new());
        for clause in model[id].clauses() {
            for (lookup, tensor, axis) in model.lookups(id, clause) {
                let (this, size) = (self.at(lookup.table.span), self.bound.domains.shape(tensor)[axis]);
                let outside = this.builder.not(this.is_position(this.positions_in(lookup).value, size));
                let message = format!(
                    "'{}' holds a position outside '{}', whose axis has {}, numbered from 0",
                    lookup.table,
                    model[tensor].name,
                    counted(size, "position", "positions")
                );
                checks.push(this.check(lookup.table.span, &message, this.none(outside)));
            }
            for node in clause.body.nodes().flat_map(Node::descendants) {
                let Op::Search { over, operands } = &node.op else { continue };
                let this = self.at(node.span);
                let (list, pairs) = (this.searched(node, *over, &operands[0]), this.size(*over).saturating_sub(1));
                let [earlier, later] = [0, 1].map(|offset| {
                    this.builder.read(
                        Algebra::Real,
                        list,
                        vec![Subscript::Variable(0) + Subscript::Constant(offset)],
                        &[pairs],
                    )
                });
                let falls = this.builder.not(this.builder.compare(Comparison::Le, earlier, later));
                checks.push(this.check(node.span, "the list of this search does not ascend", this.none(falls)));
            }
        }
        checks
    }

    fn nowhere(self, value: Value<'c>, comparison: Comparison, bound: Scalar) -> Value<'c> {
        self.none(self.builder.compare(comparison, value, self.like(value, bound)))
    }

    fn none(self, facts: Value<'c>) -> Value<'c> {
        let cells = self.numbered(facts);
        self.builder.not(if cells.indices.is_empty() {
            cells.value
        } else {
            self.builder.project(Algebra::Boolean, &cells, &[])
        })
    }

    fn check(self, span: Span, message: &str, flag: Value<'c>) -> Check<'c> {
        let file = &self.bound.checked.sources.of(span).name;
        (format!("{file}:{}:{}: {message}", span.line, span.column), flag)
    }
}
