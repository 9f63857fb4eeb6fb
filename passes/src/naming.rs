//! Only the op that gives a relation carries its name, which `tl explain` and the errors speak of.

use tl_dialect::{Builder, Op};

/// Inserts before an op, at its place in the source but without its name.
pub fn nameless_before(op: Op<'_>) -> Builder<'_> {
    let location = op.location();
    Builder::before(op).located(if location.is_name() { location.name_child_location() } else { location })
}
