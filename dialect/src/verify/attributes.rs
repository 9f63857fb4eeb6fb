//! The constraints of the `tl.` attributes on modules, arguments and results.

use melior::ir::{Attribute, Type};

use super::{Check, require};
use crate::function::{CHECK, NAME, PACKED, VERSION};
use crate::{Decode, Element, FORMAT_VERSION, Form, Op, OpKind, Side, TensorType, WORD_BITS};

pub fn operation_attribute<'c>(op: Op<'c>, name: &str, value: Attribute<'c>) -> Check {
    if name == Form::ATTRIBUTE && OpKind::of(op).is_some() {
        return Form::decode(value, op).map(drop);
    }
    require!(name == VERSION && op.name() == "builtin.module", "attribute_c1", "cannot have the attribute '{name}'");
    let known = usize::decode(value, op).is_ok_and(|version| (1..=FORMAT_VERSION).contains(&version));
    require!(known, "version_c1", "has format version {value}, but this tl reads versions up to {FORMAT_VERSION}");
    Ok(())
}

pub fn port_attribute<'c>(op: Op<'c>, ty: Type<'c>, side: Side, name: &str, value: Attribute<'c>) -> Check {
    let (tensor, is_text) = (TensorType::from_mlir(ty), <&str>::decode(value, op).is_ok());
    match name {
        NAME => require!(is_text, "name_c1", "needs a string for '{NAME}', not {value}"),
        CHECK => {
            let is_flag = side == Side::Results && tensor == Some(TensorType::scalar(Element::Bool));
            require!(is_text && is_flag, "check_c1", "needs '{CHECK}' to be a string on a result of type tensor<i1>");
        }
        PACKED => {
            let words =
                tensor.filter(|tensor| tensor.element == Element::U32).and_then(|mut tensor| tensor.shape.pop());
            let fits = usize::decode(value, op).is_ok_and(|size| Some(size.div_ceil(WORD_BITS)) == words);
            require!(fits, "packed_c1", "has '{PACKED} = {value}' on {ty}, which is not that many bits wide");
        }
        _ => {
            return Err(format!("cannot have the attribute '{name}' on an argument or a result (attribute_c1)"));
        }
    }
    Ok(())
}
