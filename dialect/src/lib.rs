//! The `tl` dialect.
