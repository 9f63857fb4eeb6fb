//! The syntax tree: a program as it was written, whatever the notation.

mod subscript;

use std::{fmt, mem::discriminant};

use itertools::Itertools;
pub use subscript::{Form, Lookup, Subscript, Window};
use tl_dialect::{Comparison, Element, Nonlinearity, Scalar};

use crate::{Semiring, Span, Value};

#[derive(Debug, Default)]
pub struct Tree {
    pub statements: Vec<Statement>,
    pub declarations: Vec<Declaration>,
    pub queries: Vec<Query>,
    pub reducers: Vec<ReducerDeclaration>,
    /// Whether the program's count of sweeps holds for tensors outside recursion too.
    pub lockstep: bool,
    /// Whether the parameters are to be learnt.
    pub training: bool,
    /// The cell whose gradient is asked for, and the tensors to differentiate it by.
    pub gradient: Option<(Query, Vec<Name>)>,
    /// In a notation that declares its relations, each with its rank. Such a program has only the inputs and the
    /// results that it declares.
    pub relations: Option<Vec<(Name, usize)>>,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

impl Name {
    pub fn is_wildcard(&self) -> bool {
        self.text == "_"
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// A rule if its head has round brackets, else an equation.
#[derive(Debug)]
pub struct Statement {
    pub head: Atom,
    pub reducer: Reducer,
    /// A rule has one term, whose factors are its literals. A fact's term has no factors.
    pub body: Body,
    /// Whether it gives the value from which a recursion starts.
    pub initial: bool,
    pub span: Span,
}

#[derive(Debug)]
pub struct Query {
    pub name: Name,
    /// Absent when the whole tensor is asked for.
    pub subscripts: Option<Vec<Subscript<Name>>>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Declaration {
    pub setting: Setting,
    /// Empty when it holds for the whole program.
    pub tensors: Vec<Name>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Setting {
    Input,
    Output,
    Parameter,
    Loss,
    Metric,
    Size(String, usize),
    Type(Element),
    Semiring(Semiring),
    Temperature(f64),
    Analogy(Name),
    Iterations(u64),
    MaxIterations(u64),
    Tolerance(f64),
}

impl Setting {
    /// Whether the two decide the same thing.
    pub fn competes_with(&self, other: &Self) -> bool {
        use Setting::{Iterations, MaxIterations, Size, Tolerance};
        match (self, other) {
            (Size(one, _), Size(other, _)) => one == other,
            (Iterations(_), MaxIterations(_) | Tolerance(_)) | (MaxIterations(_) | Tolerance(_), Iterations(_)) => true,
            _ => discriminant(self) == discriminant(other),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reducer {
    Sum,
    Max,
    Min,
    Average,
    Product,
    /// One of [`Tree::reducers`].
    Declared(usize),
}

#[derive(Debug)]
pub struct ReducerDeclaration {
    pub name: Name,
    pub operand: Name,
    /// Each with its value in the identity.
    pub states: Vec<(Name, Number)>,
    pub lift: Vec<Expr>,
    /// Over the states, and the states with a prime.
    pub combine: Vec<Expr>,
    pub finalize: Expr,
}

impl Reducer {
    pub const BUILT_IN: [(Self, &str); 5] =
        [(Self::Sum, "sum"), (Self::Max, "max"), (Self::Min, "min"), (Self::Average, "avg"), (Self::Product, "prod")];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::BUILT_IN.into_iter().find_map(|(reducer, own)| (own == name).then_some(reducer))
    }
}

#[derive(Debug)]
pub struct Atom {
    pub name: Name,
    pub brackets: Brackets,
    pub subscripts: Vec<Subscript<Name>>,
    pub span: Span,
}

impl Atom {
    pub fn indices(&self) -> impl Iterator<Item = &Name> {
        self.subscripts.iter().flat_map(|subscript| subscript.form.variables())
    }
}

/// The first dotted axis of a head, else its last.
pub fn normalised_axis(head: &[Subscript<Name>]) -> Option<usize> {
    head.iter().position(|subscript| subscript.marked).or(head.len().checked_sub(1))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brackets {
    /// Whether a fact holds.
    Round,
    /// The number in a cell. A name without brackets counts as square.
    Square,
}

/// Terms, and the conditions after `where`.
#[derive(Debug)]
pub struct Body {
    pub terms: Vec<Term>,
    pub guard: Vec<Expr>,
}

impl Body {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.terms.iter().flat_map(Term::exprs).chain(&self.guard)
    }

    /// As the right side of an equation. A guard after a lone `softmax` is its own: what it excludes takes no share.
    pub fn of_equation(mut self) -> Self {
        if let [Term { factors, .. }] = &mut self.terms[..]
            && let [Factor { expr, .. }] = &mut factors[..]
            && let ExprKind::Apply { function, body: inner, .. } = &mut expr.kind
            && function.normalises()
        {
            inner.guard.append(&mut self.guard);
        }
        self
    }

    pub fn lone_factor(&self) -> Option<&Expr> {
        self.terms.iter().flat_map(Term::exprs).exactly_one().ok()
    }
}

#[derive(Debug)]
pub struct Term {
    /// Whether a `-` joins it to the term before. A sign of its own is a factor of -1.
    pub subtracted: bool,
    pub factors: Vec<Factor>,
    pub span: Span,
}

impl Term {
    fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.factors.iter().map(|factor| &factor.expr)
    }
}

#[derive(Debug)]
pub struct Factor {
    pub divides: bool,
    pub expr: Expr,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    /// Itself and all that it holds, in the order of the text.
    pub fn descendants(&self) -> impl Iterator<Item = &Expr> {
        preorder(self, |expr| match &expr.kind {
            ExprKind::Compare(_, operands)
            | ExprKind::Power(operands)
            | ExprKind::Modulo(operands)
            | ExprKind::Search { operands, .. } => operands.iter().collect(),
            ExprKind::Group(terms) => terms.iter().flat_map(Term::exprs).collect(),
            ExprKind::Apply { body, .. } | ExprKind::Fold { body, .. } => body.exprs().collect(),
            ExprKind::Extreme { parts, .. } | ExprKind::Concat { parts, .. } => parts.iter().collect(),
            _ => vec![],
        })
    }

    /// The names that this expression, apart from those in it, shows to be indices.
    pub fn indices(&self) -> Vec<&Name> {
        match &self.kind {
            ExprKind::Atom(atom) | ExprKind::Not(atom) => atom.indices().collect(),
            ExprKind::Apply { axis, .. } | ExprKind::Concat { axis, .. } => axis.iter().collect(),
            ExprKind::Fold { over, .. } => over.iter().collect(),
            ExprKind::Size(index) | ExprKind::Search { over: index, .. } => vec![index],
            _ => vec![],
        }
    }
}

pub fn preorder<'t, T>(root: &'t T, children: fn(&'t T) -> Vec<&'t T>) -> impl Iterator<Item = &'t T> {
    let mut pending = vec![root];
    std::iter::from_fn(move || {
        let next = pending.pop()?;
        pending.extend(children(next).into_iter().rev());
        Some(next)
    })
}

#[derive(Debug)]
pub enum ExprKind {
    Number(Number),
    /// A quoted name.
    Text(Value),
    /// An index of the statement, or else a scalar.
    Name(Name),
    Atom(Atom),
    Not(Atom),
    Compare(Comparison, Box<[Expr; 2]>),
    /// Terms in parentheses.
    Group(Vec<Term>),
    Power(Box<[Expr; 2]>),
    Modulo(Box<[Expr; 2]>),
    Size(Name),
    /// Nested lists of numbers, with the cells in row-major order.
    Literal {
        shape: Vec<usize>,
        cells: Vec<Number>,
    },
    Random {
        distribution: Distribution,
        seed: u64,
    },
    Apply {
        function: Nonlinearity,
        axis: Option<Name>,
        body: Body,
    },
    Fold {
        fold: Fold,
        over: Vec<Name>,
        body: Body,
    },
    /// The last position at which an ascending list, the first operand, is at most the second.
    Search {
        over: Name,
        operands: Box<[Expr; 2]>,
    },
    /// The largest or smallest of several values, cell by cell.
    Extreme {
        reducer: Reducer,
        parts: Vec<Expr>,
    },
    Concat {
        axis: Option<Name>,
        parts: Vec<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Real(f64),
}

impl Number {
    pub fn negated(self) -> Self {
        match self {
            Self::Integer(value) => Self::Integer(-value),
            Self::Real(value) => Self::Real(-value),
        }
    }

    pub fn as_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Real(value) => value,
        }
    }
}

impl From<Number> for Scalar {
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(value) => Self::Int(value),
            Number::Real(value) => Self::Float(value),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Real(value) => write!(formatter, "{value:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Uniform,
    Normal,
    /// In a step of training, 0 at this rate and else what keeps the mean at 1. At other times, 1.
    Dropout {
        rate: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fold {
    Reduce(Reducer),
    /// The index at which [`Reducer::Max`] or [`Reducer::Min`] is reached.
    Locate(Reducer),
}
