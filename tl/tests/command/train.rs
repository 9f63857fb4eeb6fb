//! `tl train`.
