//! Cuts the statements that learn down to a batch of one index's values.

use std::collections::HashSet;

use itertools::Itertools;

use crate::{
    Bound, Span,
    error::{Diagnostic, Result},
    model::{Clause, Node, Op, TensorId, Var},
    sizes::Class,
    syntax::{Distribution, Form},
};

#[derive(Debug)]
pub struct Batch {
    pub population: usize,
    pub size: usize,
    /// The program with the domains of the index cut to that size.
    pub cut: Bound,
    /// By tensor, whether it is computed on the batch. The others are computed whole, and then cut.
    pub varies: Vec<bool>,
    classes: HashSet<Class>,
}

impl Batch {
    pub fn new(whole: &Bound, loss: TensorId, index: &str, size: usize) -> Result<Self> {
        let (model, varies) = (&whole.checked.model, varying(whole, loss));
        let clauses =
            || model.ids().filter(|id| varies[id.0]).flat_map(|id| model[id].clauses().map(move |it| (id, it)));
        let subscripts =
            clauses().flat_map(|(id, clause)| model.atoms(id, clause)).flat_map(|(_, subscripts)| subscripts);
        let vars =
            subscripts.flat_map(|it| it.form.variables()).filter(|&&var| model[var].name.text == index).collect_vec();
        let Some(&&first) = vars.first() else {
            let message = format!(
                "no statement between the parameters and '{}' has an index '{}'",
                model[loss].name,
                index.escape_debug()
            );
            return Err(Diagnostic::new(model[loss].name.span, message));
        };
        let domain = whole.domains.of(first);
        if let Some(&&other) = vars.iter().find(|&&&var| whole.domains.of(var) != domain) {
            return Err(Diagnostic::new(
                model[other].name.span,
                format!("'{index}' has two domains, so it cannot be batched"),
            )
            .note(model[first].name.span, "this has the other")
            .help("rename one of them"));
        }
        if domain.is_empty() {
            return Err(Diagnostic::new(model[first].name.span, format!("'{index}' has no values to make a batch of")));
        }
        let classes: HashSet<_> = vars.iter().map(|&&var| whole.domains.class_of(var)).collect();
        let (population, size) = (domain.len(), size.min(domain.len()));
        let cut = whole.with_domains(whole.domains.cut(&classes, size));
        let batch = Self { population, size, cut, varies: varies.clone(), classes };
        match clauses().find_map(|(id, clause)| batch.positional_use(id, clause)) {
            Some(span) => Err(Diagnostic::new(
                span,
                format!("this depends on positions along '{index}', which a batch does not keep"),
            )
            .help("move it into an equation that reads no parameter; that is computed on all the data")),
            None => Ok(batch),
        }
    }

    /// The axes of a tensor that are cut.
    pub fn axes(&self, id: TensorId) -> impl Iterator<Item = usize> {
        self.cut.domains.classes_of(id).iter().positions(|class| self.classes.contains(class))
    }

    fn cuts(&self, var: Var) -> bool {
        self.classes.contains(&self.cut.domains.class_of(var))
    }

    fn positional_use(&self, id: TensorId, clause: &Clause) -> Option<Span> {
        let in_subscript = self.cut.checked.model.atoms(id, clause).into_iter().find_map(|(tensor, subscripts)| {
            let is_positional = |axis, form: &Form<Var>| match form {
                Form::Plain(_) => false,
                _ if self.axes(tensor).contains(&axis) => true,
                Form::Lookup(_) => false,
                _ => form.variables().any(|&var| self.cuts(var)),
            };
            subscripts.iter().enumerate().find(|(axis, it)| is_positional(*axis, &it.form)).map(|(_, it)| it.span)
        });
        let is_positional = |node: &&Node| match &node.op {
            Op::Random { distribution: Distribution::Dropout { .. }, .. } => false,
            Op::Literal { axes, .. } | Op::Random { axes, .. } => axes.iter().any(|&var| self.cuts(var)),
            &(Op::Index(var) | Op::Locate { over: var, .. } | Op::Search { over: var, .. }) => self.cuts(var),
            Op::Concat { axis, parts } => {
                parts.iter().flat_map(|part| &part.flattened).chain([axis]).any(|&var| self.cuts(var))
            }
            _ => false,
        };
        in_subscript
            .or_else(|| clause.body.nodes().flat_map(Node::descendants).find(is_positional).map(|node| node.span))
    }
}

/// The tensors that the loss needs and that a parameter or a dropout can change.
fn varying(bound: &Bound, loss: TensorId) -> Vec<bool> {
    let (model, schedule) = (&bound.checked.model, &bound.checked.schedule);
    let drops_out = |id: TensorId| {
        let mut nodes = model[id].definitions().flat_map(|definition| definition.nodes()).flat_map(Node::descendants);
        nodes.any(|node| matches!(node.op, Op::Random { distribution: Distribution::Dropout { .. }, .. }))
    };
    let needed = schedule.needed_by([loss], |id| model[id].parameter);
    let mut varies = vec![false; needed.len()];
    for component in schedule.components.iter().filter(|component| needed[component[0].0]) {
        let reads_one =
            |id: &TensorId| schedule.reads[id.0].iter().any(|&read| varies[read.0] || model[read].parameter);
        let any = component.iter().any(|id| reads_one(id) || drops_out(*id));
        component.iter().for_each(|id| varies[id.0] = any);
    }
    varies
}
