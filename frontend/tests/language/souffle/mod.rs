//! Souffle's language, as `docs/souffle.md` defines it.

mod meaning;
mod random;
mod refusals;
