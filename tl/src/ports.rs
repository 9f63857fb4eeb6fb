//! A module's arguments and results as its user sees them: unpacked, named, and without the checks.

use itertools::Itertools;
use tl_dialect::{Element, Mesh, Port, Signature, TensorType};
use tl_runtime::Sharding;

use crate::{Error, Result};

/// The type of the tensor that a port carries, packed or not.
pub(crate) fn unpacked_type(port: &Port) -> TensorType {
    match (port.packed, port.ty.shape.split_last()) {
        (Some(width), Some((_, leading))) => TensorType::new([leading, &[width]].concat(), Element::Bool),
        _ => port.ty.clone(),
    }
}

/// How the devices of a mesh hold what a port carries.
pub(crate) fn sharding(port: &Port, mesh: &Mesh) -> Result<Sharding> {
    let axes = port.split.0.iter().map(|index| mesh.position(index.as_deref()?)).collect_vec();
    Ok(Sharding::new(&port.ty.shape, &mesh.axes().map(|(_, devices)| devices).collect_vec(), &axes)?)
}

pub(crate) fn arguments(signature: &Signature) -> impl Iterator<Item = (String, TensorType)> {
    named(signature.arguments.iter(), "arg")
}

pub(crate) fn results(signature: &Signature) -> impl Iterator<Item = (String, TensorType)> {
    named(signature.results.iter().filter(|port| port.check.is_none()), "result")
}

/// Where a name stands among the inputs or the outputs. `kind` says which they are.
pub(crate) fn position<T>(
    ports: impl Iterator<Item = (impl AsRef<str>, T)>,
    kind: &'static str,
    name: &str,
) -> Result<usize> {
    let names: Vec<_> = ports.map(|(name, _)| name).collect();
    names.iter().position(|known| known.as_ref() == name).ok_or_else(|| Error::UnknownName {
        kind,
        name: name.into(),
        known: names.iter().map(|known| known.as_ref().into()).collect(),
    })
}

fn named<'a>(ports: impl Iterator<Item = &'a Port>, prefix: &'a str) -> impl Iterator<Item = (String, TensorType)> {
    let name = move |at, port: &Port| port.name.clone().unwrap_or_else(|| format!("{prefix}{at}"));
    ports.enumerate().map(move |(at, port)| (name(at, port), unpacked_type(port)))
}
