//! Tensors and relations at their subscripts.

use super::{Expr, Reducer, Statement, Subscript, Subscripts};
use crate::syntax::Brackets;

/// The tensor of numbers of this name. Its statements are equations.
#[derive(Clone, Copy, Debug)]
pub struct Tensor<'a>(pub &'a str);

/// The relation of this name. Its statements are rules.
#[derive(Clone, Copy, Debug)]
pub struct Relation<'a>(pub &'a str);

impl Tensor<'_> {
    /// `X[i, j]`
    pub fn at(self, subscripts: impl Subscripts) -> Atom {
        Atom { name: self.0.into(), brackets: Brackets::Square, subscripts: subscripts.into_subscripts() }
    }
}

impl Relation<'_> {
    /// `R(x, y)`
    pub fn at(self, subscripts: impl Subscripts) -> Atom {
        Atom { brackets: Brackets::Round, ..Tensor(self.0).at(subscripts) }
    }
}

/// A tensor or a relation at some subscripts: a head, a query, or a part of an [`Expr`], whose methods it has.
#[derive(Clone, Debug)]
pub struct Atom {
    pub(super) name: String,
    pub(super) brackets: Brackets,
    pub(super) subscripts: Vec<Subscript>,
}

impl Atom {
    /// The rule `self <- body`, or the equation `self = body`.
    pub fn is(self, body: impl Into<Expr>) -> Statement {
        Statement { head: self, reducer: Reducer::Sum, body: Some(body.into()), initial: false }
    }

    /// The fact `Edge(0, 1).`
    pub fn holds(self) -> Statement {
        Statement { head: self, reducer: Reducer::Sum, body: None, initial: false }
    }
}
