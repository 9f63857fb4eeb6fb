//! The flags that say whether a run's answer can be trusted.

use tl_dialect::{Algebra, Comparison, Scalar, Value};

use super::{Emitter, term::Mode};
use crate::{
    Semiring, Span,
    model::{Kind, TensorId},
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
        let mut checks = Vec::new();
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

    fn nowhere(self, value: Value<'c>, comparison: Comparison, bound: Scalar) -> Value<'c> {
        let cells = self.numbered(self.builder.compare(comparison, value, self.like(value, bound)));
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
