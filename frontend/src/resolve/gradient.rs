//! Checks the names in a request for a gradient.

use itertools::Itertools;

use super::Resolver;
use crate::{
    error::{Diagnostic, Result},
    syntax::{Form, Tree},
};

impl Resolver {
    /// The objective becomes the last goal.
    pub(super) fn gradient(&mut self, tree: &Tree) -> Result<()> {
        let Some((query, names)) = &tree.gradient else { return Ok(()) };
        let (objective, name) = (self.query(query, query.name.text.clone())?, &query.name);
        let is_one_cell = match &query.subscripts {
            Some(subscripts) => subscripts.iter().all(|subscript| matches!(subscript.form, Form::Constant(_))),
            None => self.model[objective.tensor].rank == 0,
        };
        if !is_one_cell {
            return Err(Diagnostic::new(
                query.span,
                format!("'{name}' has indices, but a gradient is that of one number"),
            )
            .help(format!("pick a cell by constants, as in '{name}[0]', or fold them, as in 'Sum = {name}[i].'")));
        }
        if tree.training {
            return Err(Diagnostic::new(query.span, "training takes the gradient of '@loss' by each '@parameter'"));
        }
        if names.is_empty() {
            return Err(Diagnostic::new(query.span, "a gradient needs a tensor to differentiate by"));
        }
        if let Some(name) = names.iter().duplicates_by(|name| &name.text).next() {
            return Err(Diagnostic::new(name.span, format!("'{name}' is named twice")));
        }
        self.model.learning.variables = names.iter().map(|name| self.known(name)).collect::<Result<_>>()?;
        self.model.goals.push(objective);
        Ok(())
    }
}
