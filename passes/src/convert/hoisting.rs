//! Where a kernel builds its tables.

use tl_dialect::*;

use crate::hlo::Hlo;

/// A builder ahead of the op, and of each loop around it that leaves the inputs alone.
pub fn ahead_of<'c>(op: Op<'c>, inputs: &[Value<'c>]) -> Hlo<'c> {
    let enclosing =
        std::iter::successors(Some(op), |op| op.parent().filter(|parent| parent.name().starts_with("stablehlo.")));
    let outermost = enclosing.take_while(|&op| !inputs.iter().any(|input| input.is_inside(op))).last();
    Hlo(Builder::before(outermost.unwrap_or(op)).located(op.location()))
}
