//! What an axis ranges over.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A value of an index. Numbers sort before names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// An integer.
    Number(i64),
    /// Any other text.
    Name(String),
}

/// The values of an axis, each at a position from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Domain {
    /// The numbers below this one.
    Positions(usize),
    /// These, in ascending order.
    Values(Vec<Value>),
}

impl Domain {
    /// The number of values.
    pub fn len(&self) -> usize {
        match self {
            Self::Positions(size) => *size,
            Self::Values(values) => values.len(),
        }
    }

    /// Whether it has no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position of a value, if the domain has it.
    pub fn position(&self, value: &Value) -> Option<u32> {
        match (self, value) {
            (Self::Values(values), _) => values.binary_search(value).ok()?.try_into().ok(),
            (Self::Positions(size), &Value::Number(number)) => {
                number.try_into().ok().filter(|&at| (at as usize) < *size)
            }
            (Self::Positions(_), Value::Name(_)) => None,
        }
    }

    /// The value at a position, if the domain is that long.
    pub fn value(&self, position: usize) -> Option<Value> {
        match self {
            Self::Positions(size) => (position < *size).then_some(Value::Number(position as i64)),
            Self::Values(values) => values.get(position).cloned(),
        }
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<&str> for Value {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
