//! Translates between the domain of a column and that of its variable, where a declared relation has narrowed one.

use itertools::Itertools;
use tl_dialect::{Algebra, Element, Indexed, Literal, TensorType, TuplesOp, Value};

use super::Emitter;
use crate::{
    Domain,
    model::{TensorId, Var},
    syntax::{Form, Subscript},
};

impl<'c> Emitter<'_, 'c> {
    /// The axes of a tensor as an atom sees them: a variable of a declared relation brings its own domain.
    pub fn seen_axes(self, id: TensorId, subscripts: &[Subscript<Var>]) -> Vec<Domain> {
        let seen = |(subscript, axis): (&Subscript<Var>, &Domain)| match subscript.form {
            Form::Plain(var) if self.model()[id].declared => self.bound.domains.of(var).clone(),
            _ => axis.clone(),
        };
        subscripts.iter().zip(self.bound.domains.axes(id)).map(seen).collect()
    }

    /// The facts of a relation over other domains, without those that have a value outside them.
    pub fn translate(self, mut relation: Value<'c>, from: &[Domain], to: &[Domain]) -> Value<'c> {
        for (axis, (from, to)) in from.iter().zip(to).enumerate().filter(|(_, (from, to))| from != to) {
            let (facts, new) = (self.numbered(relation), "to");
            let mut kept = facts.indices.clone();
            let indices = vec![std::mem::replace(&mut kept[axis], new), new];
            let operands = [facts, Indexed { value: self.identity(from, to), indices }];
            let joined = self.builder.join(Algebra::Boolean, Element::Bool, &operands);
            relation = self.builder.project(Algebra::Boolean, &joined, &kept);
        }
        relation
    }

    /// The pairs of positions at which two domains have the same value.
    fn identity(self, from: &Domain, to: &Domain) -> Value<'c> {
        let values = if from.len() < to.len() { from } else { to }.values();
        let pairs = values.filter_map(|value| Some([from.position(&value)?, to.position(&value)?])).collect_vec();
        let cells = pairs.iter().flatten().map(|&position| position as i64);
        let coordinates = self.builder.constant(Literal::new(TensorType::new([pairs.len(), 2], Element::I32), cells));
        let ty = TensorType::new([from.len(), to.len()], Element::Bool);
        TuplesOp::create(self.builder, Algebra::Boolean, coordinates, None, true, &ty).result()
    }
}
