//! Loop nests in StableHLO. They take and give StableHLO values, and replace no op.

pub mod bit_product;
pub mod bits;
pub mod closure;
pub mod contraction;
pub mod nonlinearity;
pub mod pull;
pub mod random;
pub mod relaxation;
mod ring;
pub mod scalar;
pub mod subscripts;
pub mod windows;

pub use ring::Ring;
