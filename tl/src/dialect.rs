//! Registers, verifies and prints the `tl` dialect, and gives [a pass](crate::extension) its view of a module.
//!
//! Ops are built by name, with the attributes that `docs/ops.md` lists.

pub use tl_dialect::{
    Block, Builder, Diagnostic, Diagnostics, Literal, Mesh, Op, OpBuilder, Place, Scalar, Severity, Value, handle,
    insert_dialects, to_bytecode, to_text, verify,
};
