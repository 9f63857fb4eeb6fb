//! Programs that run where the compiler is not: portable StableHLO, and artifacts, which add a signature to it.

mod compile;
mod files;
mod portable;

pub use compile::ArtifactOptions;
pub(crate) use compile::Capacities;
pub use files::ArtifactJob;
pub(crate) use files::Listed;
pub use portable::Portable;
use tl_frontend::{Domain, Value};
use tl_runtime::artifact as stored;

fn store_domain(domain: &Domain) -> stored::Domain {
    let value = |position| match domain.value(position) {
        Value::Number(number) => stored::Value::Number(number),
        Value::Name(name) => stored::Value::Name(name),
    };
    match domain.is_positional() {
        true => stored::Domain::Positions(domain.len()),
        false => stored::Domain::Values((0..domain.len()).map(value).collect()),
    }
}

fn restore_domain(domain: &stored::Domain) -> Domain {
    let value = |value: &stored::Value| match value {
        stored::Value::Number(number) => Value::Number(*number),
        stored::Value::Name(name) => Value::Name(name.clone()),
    };
    match domain {
        stored::Domain::Values(values) => Domain::of_values(values.iter().map(value).collect()),
        positions => Domain::positional(positions.len()),
    }
}
