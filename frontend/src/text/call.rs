//! Calls of the built-in functions.

use tl_dialect::Nonlinearity;

use super::{cursor::Parser, lexer::Kind};
use crate::{
    error::{Diagnostic, Result},
    syntax::{Distribution, ExprKind, Fold, Name, Reducer},
};

#[derive(Clone, Copy)]
enum Function {
    Apply(Nonlinearity),
    Fold(Fold),
    Random(Distribution),
    Concat,
    Size,
}

impl Function {
    fn from_name(name: &str) -> Option<Self> {
        match name {
            "argmax" => Some(Self::Fold(Fold::Locate(Reducer::Max))),
            "argmin" => Some(Self::Fold(Fold::Locate(Reducer::Min))),
            "random_uniform" => Some(Self::Random(Distribution::Uniform)),
            "random_normal" => Some(Self::Random(Distribution::Normal)),
            "concat" => Some(Self::Concat),
            "size" => Some(Self::Size),
            _ => (Reducer::from_name(name).map(|reducer| Self::Fold(Fold::Reduce(reducer))))
                .or_else(|| Nonlinearity::from_name(name).map(Self::Apply)),
        }
    }
}

impl Parser<'_> {
    pub(super) fn at_call(&self) -> bool {
        let name = self.peek().text;
        // No atom starts with a tensor, so `relu(X[i])` is a call whatever else is named `relu`.
        let hidden = self.own_names.contains(name) && !matches!(self.ahead(3).text, "[" | "(" | ":");
        self.ahead(1).text == "(" && !hidden && Function::from_name(name).is_some()
    }

    pub(super) fn call(&mut self) -> Result<ExprKind> {
        let function = Function::from_name(self.peek().text).ok_or_else(|| self.expected("a function"))?;
        let name = self.name("a function")?;
        let opening = self.advance().span;
        let kind = match function {
            Function::Size => ExprKind::Size(self.name("an index")?),
            Function::Random(distribution) => ExprKind::Random { distribution, seed: self.whole("a seed")? },
            Function::Apply(function) => {
                let axis = self.at_most_one_index(&name, usize::from(function.normalises()))?;
                ExprKind::Apply { function, axis, body: self.body()? }
            }
            Function::Concat => {
                ExprKind::Concat { axis: self.at_most_one_index(&name, 1)?, parts: self.list(Self::sum)? }
            }
            Function::Fold(fold) => self.fold(fold, &name)?,
        };
        self.close(")", opening)?;
        Ok(kind)
    }

    fn fold(&mut self, fold: Fold, name: &Name) -> Result<ExprKind> {
        let over = match fold {
            Fold::Reduce(_) => self.indices()?,
            Fold::Locate(_) => self.at_most_one_index(name, 1)?.into_iter().collect(),
        };
        if !over.is_empty() {
            return Ok(ExprKind::Fold { fold, over, body: self.body()? });
        }
        let parts = self.list(Self::sum)?;
        match fold {
            Fold::Reduce(reducer @ (Reducer::Max | Reducer::Min)) if parts.len() > 1 => {
                Ok(ExprKind::Extreme { reducer, parts })
            }
            _ => Err(Diagnostic::new(name.span, format!("'{name}' must name the index that it folds"))
                .help(format!("write it before a colon: {name}(j: X[i, j])"))),
        }
    }

    /// The indices before a colon, if there is one.
    fn indices(&mut self) -> Result<Vec<Name>> {
        let in_list = |distance: &usize| self.ahead(*distance).kind == Kind::Name || self.ahead(*distance).text == ",";
        if self.ahead((0..).take_while(in_list).count()).text != ":" {
            return Ok(vec![]);
        }
        let indices = self.list(|parser| parser.name("an index"))?;
        self.expect(":").map(|()| indices)
    }

    fn at_most_one_index(&mut self, function: &Name, allowed: usize) -> Result<Option<Name>> {
        let mut indices = self.indices()?;
        match indices.get(allowed) {
            Some(extra) => {
                let count = if allowed == 0 { "no" } else { "only one" };
                Err(Diagnostic::new(extra.span, format!("'{function}' takes {count} index before a colon")))
            }
            None => Ok(indices.pop()),
        }
    }
}
