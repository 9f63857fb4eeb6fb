//! MLIR's attributes as plain data, which outlives its context and crosses threads.

use std::collections::BTreeMap;

use melior::ir::{self, AttributeLike};
use tl_dialect::{Decode, Literal, Op};

/// The value of an attribute of an extension op.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Attribute {
    /// `true` or `false`. A name without a value is true.
    Bool(bool),
    /// An integer of any type.
    Integer(i128),
    /// A float of any type.
    Float(f64),
    /// A string in UTF-8.
    Text(String),
    /// `[a, b]`
    List(Vec<Attribute>),
    /// `{name = value}`
    Dictionary(BTreeMap<String, Attribute>),
    /// `dense<...> : tensor<...>`
    Tensor(Literal),
    /// Any other attribute, as MLIR prints it.
    Other(String),
}

impl Attribute {
    /// The value of a float or an integer.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(value) => Some(value),
            Self::Integer(value) => Some(value as f64),
            _ => None,
        }
    }

    /// The value of an integer, if it fits.
    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Integer(value) = *self { value.try_into().ok() } else { None }
    }

    /// The value of a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The properties and the attributes of an op.
    pub(super) fn all_of(op: Op) -> BTreeMap<String, Self> {
        let properties = op.properties().and_then(|properties| BTreeMap::decode(properties, op).ok());
        Self::entries(op.attributes().into_iter().chain(properties.unwrap_or_default()), op)
    }

    fn entries<'c>(
        named: impl IntoIterator<Item = (&'c str, ir::Attribute<'c>)>,
        op: Op<'c>,
    ) -> BTreeMap<String, Self> {
        named.into_iter().map(|(name, value)| (name.into(), Self::read(value, op))).collect()
    }

    fn read<'c>(attribute: ir::Attribute<'c>, op: Op<'c>) -> Self {
        f64::decode(attribute, op)
            .map(Self::Float)
            .or_else(|_| <&str>::decode(attribute, op).map(|text| Self::Text(text.into())))
            .or_else(|_| Vec::decode(attribute, op).map(Self::List))
            .or_else(|_| BTreeMap::decode(attribute, op).map(|named| Self::Dictionary(Self::entries(named, op))))
            .or_else(|_| Literal::decode(attribute, op).map(Self::Tensor))
            .unwrap_or_else(|_| Self::read_printed(attribute))
    }

    /// The C API reads integers of at most 64 bits, and only if it is told their sign.
    fn read_printed(attribute: ir::Attribute) -> Self {
        let printed = attribute.to_string();
        match printed.split(" : ").next().unwrap_or_default() {
            "true" | "unit" => Self::Bool(true),
            "false" => Self::Bool(false),
            digits => {
                digits.parse().ok().filter(|_| attribute.is_integer()).map_or(Self::Other(printed), Self::Integer)
            }
        }
    }
}

impl<'c> Decode<'c> for Attribute {
    fn decode(attribute: ir::Attribute<'c>, owner: Op<'c>) -> Result<Self, String> {
        Ok(Self::read(attribute, owner))
    }
}
