//! Follows the schedule from the function's arguments to its results.

use std::collections::HashSet;

use itertools::Itertools;
use melior::{Context, ir::Location};
use tl_dialect::{Algebra, Builder, Function, Op, Stopping, TensorType, TuplesOp, Value};

use super::{Emitter, algebra, checks::Check, given::parameters, location, random::Noise, term::Mode};
use crate::{
    Bound, Layout, Output,
    model::{Goal, Kind, TensorId},
    schedule::{Recursion, Step},
    syntax::Reducer,
};

pub struct Progress<'b, 'c> {
    pub bound: &'b Bound,
    context: &'c Context,
    /// By tensor, its input and facts.
    pub given: Vec<Option<Value<'c>>>,
    pub values: Vec<Option<Value<'c>>>,
    pub checks: Vec<Check<'c>>,
    pub noise: Noise<'c>,
    /// The ops whose location has the name of a tensor.
    named: HashSet<Op<'c>>,
}

pub fn fill<'c>(main: Function<'c>, bound: &Bound, context: &'c Context) {
    let (model, builder) = (&bound.checked.model, Builder::at_end(main.body()));
    let mut progress = Progress::new(bound, context);
    let names = progress.inputs(main);
    progress.facts(builder);
    let results = if let Some(objective) = model.objective() {
        let scalar = &model[objective.tensor];
        if let (0, Some(module)) = (scalar.rank, main.op().parent()) {
            module.set_attribute(tl_dialect::OBJECTIVE, &scalar.name.text);
        }
        progress.with_gradients(builder)
    } else {
        progress.follow(builder, |_| true);
        let result = |(goal, output): (&Goal, &Output)| {
            let list = progress.given[goal.tensor.0].and_then(TuplesOp::defining);
            let list = list.filter(|_| output.layout != Layout::Array);
            (goal.name.clone(), list.map_or_else(|| progress.result(builder, goal), |list| list.coordinates()))
        };
        model.goals.iter().zip(bound.results()).map(result).collect_vec()
    };
    main.finish(&names, &results, &progress.checks);
}

impl<'b, 'c> Progress<'b, 'c> {
    pub fn new(bound: &'b Bound, context: &'c Context) -> Self {
        let (values, named) = (vec![None; bound.checked.model.tensors.len()], HashSet::new());
        Self { bound, context, given: values.clone(), values, checks: vec![], noise: Noise::Fixed, named }
    }

    /// Takes those steps of the schedule whose tensors are wanted.
    pub fn follow(&mut self, builder: Builder<'c>, is_wanted: impl Fn(TensorId) -> bool) {
        for step in self.bound.checked.schedule.steps.iter().filter(|step| is_wanted(step.subject())) {
            self.take(builder, step);
        }
    }

    pub fn take(&mut self, builder: Builder<'c>, step: &Step) {
        match step {
            Step::Once(id) => self.finish(builder, *id),
            Step::Sweeps(recursion) => self.sweep(builder, recursion),
        }
    }

    pub fn emitter(&self, builder: Builder<'c>, id: TensorId) -> Emitter<'_, 'c> {
        let tensor = &self.bound.checked.model[id];
        let noise = if matches!(self.noise, Noise::Start(_)) && !tensor.parameter { Noise::Fixed } else { self.noise };
        Emitter { bound: self.bound, context: self.context, builder, values: &self.values, noise }.at(tensor.name.span)
    }

    /// Adds the function's arguments, and returns their names.
    pub fn inputs(&mut self, main: Function<'c>) -> Vec<String> {
        let mut all_names = Vec::new();
        for (&id, argument) in self.bound.given.iter().zip(self.bound.arguments()) {
            let span = self.bound.checked.model[id].name.span;
            let (names, types): (Vec<_>, Vec<_>) = parameters(argument).into_iter().unzip();
            let place = Location::name(self.context, &argument.name, location(self.bound, self.context, span));
            let values = types.iter().map(|ty| main.add_argument(ty, place)).collect_vec();
            let weights = values.get(usize::from(argument.layout != Layout::Array)).copied();
            let builder = Builder::at_end(main.body());
            let value = self.emitter(builder, id).input(id, argument, &values);
            self.give(builder, id, value, weights);
            all_names.extend(names);
        }
        all_names
    }

    pub fn facts(&mut self, builder: Builder<'c>) {
        let checked = &self.bound.checked;
        for id in checked.model.ids().filter(|&id| checked.schedule.needed[id.0] && !checked.model[id].facts.is_empty())
        {
            if self.bound.is_loaded(id) {
                continue;
            }
            let (value, weights) = self.emitter(builder, id).facts(id);
            self.give(builder, id, value, weights);
        }
    }

    fn give(&mut self, builder: Builder<'c>, id: TensorId, value: Value<'c>, weights: Option<Value<'c>>) {
        let emitter = self.emitter(builder, id);
        let check = weights.and_then(|weights| emitter.not_negative(id, weights, emitter.model()[id].name.span));
        self.given[id.0] = Some(self.given[id.0].map_or(value, |known| emitter.union(id, known, value)));
        self.checks.extend(check);
    }

    fn compute(&mut self, builder: Builder<'c>, id: TensorId) -> Value<'c> {
        let value = match (&self.bound.checked.model[id].definition, self.given[id.0]) {
            (Some(definition), given) if !self.bound.is_loaded(id) => {
                self.emitter(builder, id).define(id, definition, given)
            }
            (_, given) => given.unwrap_or_else(|| self.zero(builder, id)),
        };
        self.name(value, id);
        value
    }

    fn finish(&mut self, builder: Builder<'c>, id: TensorId) {
        self.values[id.0] = Some(self.compute(builder, id));
        self.checks.extend(self.emitter(builder, id).checks(id));
    }

    fn zero(&self, builder: Builder<'c>, id: TensorId) -> Value<'c> {
        let emitter = self.emitter(builder, id);
        let ty = TensorType::new(self.bound.domains.shape(id), emitter.types().of(id));
        emitter.builder.zero(algebra(emitter.model()[id].kind), &ty)
    }

    fn sweep(&mut self, builder: Builder<'c>, Recursion { states, helpers, stopping }: &Recursion) {
        let stopping = Stopping {
            sweeps: stopping.iterations.map(|(count, _)| count as usize),
            limit: stopping.max_iterations.map(|(count, _)| count as usize),
            tolerance: stopping.tolerance.map(|(tolerance, _)| tolerance),
        };
        let starts = states.iter().map(|&id| (self.state_algebra(id, stopping), self.start(builder, id))).collect_vec();
        let fixpoint = self.emitter(builder, states[0]).builder.fixpoint(&starts, stopping);

        let inside = Builder::at_end(fixpoint.body());
        self.assign(states, &fixpoint.body().arguments());
        for &id in helpers {
            self.values[id.0] = Some(self.compute(inside, id));
        }
        inside.yield_values(&states.iter().map(|&id| self.compute(inside, id)).collect_vec());

        let outcome = fixpoint.outcome();
        self.assign(states, &outcome);
        self.name(outcome[0], states[0]);
        for (&id, &flag) in states.iter().zip(&outcome[states.len()..]).filter(|_| stopping.sweeps.is_none()) {
            self.checks.push(self.emitter(builder, id).settled(id, flag));
        }
        helpers.iter().for_each(|&id| self.finish(builder, id));
        for &id in states {
            self.checks.extend(self.emitter(builder, id).checks(id));
        }
    }

    fn start(&self, builder: Builder<'c>, id: TensorId) -> Value<'c> {
        match &self.bound.checked.model[id].initial {
            Some(initial) => self.emitter(builder, id).define(id, initial, None),
            None => self.zero(builder, id),
        }
    }

    /// An infinity is a sign of overflow, except where it is the extreme of nothing or the start of a search.
    fn state_algebra(&self, id: TensorId, stopping: Stopping) -> Algebra<'c> {
        let (tensor, element) = (&self.bound.checked.model[id], self.bound.checked.types.of(id));
        let searches = tensor.initial.is_some() || tensor.clauses().any(|clause| !clause.body.guard.is_empty());
        match (tensor.kind, tensor.definition.as_ref().map(|definition| definition.reducer)) {
            (Kind::Numbers, Some(reducer @ (Reducer::Max | Reducer::Min)))
                if searches && stopping.tolerance.is_none() =>
            {
                Mode::new(Kind::Numbers, reducer, element).fold
            }
            (kind, _) => algebra(kind),
        }
    }

    fn assign(&mut self, ids: &[TensorId], values: &[Value<'c>]) {
        ids.iter().zip(values).for_each(|(id, &value)| self.values[id.0] = Some(value));
    }

    fn name(&mut self, value: Value<'c>, id: TensorId) {
        if let Some(op) = value.definition().filter(|&op| self.named.insert(op)) {
            op.set_location(Location::name(self.context, &self.bound.checked.model[id].name.text, op.location()));
        }
    }

    pub fn result(&self, builder: Builder<'c>, &Goal { tensor: id, ref subscripts, span, .. }: &Goal) -> Value<'c> {
        let emitter = self.emitter(builder, id).at(span);
        let value = subscripts.as_ref().map_or(emitter.value(id), |subscripts| emitter.select(id, subscripts).value);
        emitter.weights(algebra(emitter.model()[id].kind), value, emitter.types().of(id))
    }
}
