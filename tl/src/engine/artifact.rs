//! From an artifact to an executable.

use tl_dialect::{Mesh, Port, Signature, Split, TensorType};
use tl_runtime::ElementType;
use tl_runtime::artifact::{self, Artifact, Layout};

use super::executable::Code;
use super::host_element;
use crate::memory::Budget;
use crate::{CompileOptions, Engine, Error, Executable, Result};

impl Engine {
    /// Makes an artifact ready to run. Of the options, only the cache and the memory limit still apply.
    ///
    /// Its inputs are the [operands](artifact::Signature::operands) of the artifact's, with relations unpacked.
    pub fn load(&self, artifact: &Artifact, options: &CompileOptions) -> Result<Executable> {
        let Some(client) = &self.client else {
            return Err(Error::Mismatch("an artifact holds StableHLO, which the interpreter does not run".into()));
        };
        let signature = signature_of(artifact.signature())?;
        let loaded = artifact.load(client, options.cache.as_ref())?;
        let (client, cache_use) = (loaded.client().clone(), loaded.cache_use().clone());
        let compiled = loaded.into_executable();
        let bytes = compiled.memory_use().ok().map(|planned| planned.total());
        let needed =
            bytes.unwrap_or(0) as f64 * super::compile::sharers(&client, artifact.signature().devices(), options);
        Budget::on_device(options.memory_limit, client.free_memory()).admit_program(needed)?;
        Ok(Executable::new(
            signature,
            Code::Compiled { client, compiled, bytes, cache_use },
            Default::default(),
            Vec::new(),
        ))
    }
}

fn signature_of(stored: &artifact::Signature) -> Result<Signature> {
    let port = |(element, shape): (ElementType, Vec<usize>)| {
        let (split, ty) = (Split::whole(shape.len()), TensorType::new(shape, host_element(element)));
        Port { ty, name: None, check: None, packed: None, split }
    };
    let width = |axes: &[usize], layout| stored.shape(axes).pop().filter(|_| layout == Layout::Packed);
    let [mut arguments, mut results] =
        [stored.arguments(), stored.results()].map(|types| Vec::from_iter(types.into_iter().map(port)));

    let labels = stored.inputs.iter().flat_map(|input| {
        let has_values = matches!(input.layout, Layout::Tuples { valued: true, .. });
        let values = has_values.then(|| (format!("{}.values", input.name), None));
        [(input.name.clone(), width(&input.axes, input.layout))].into_iter().chain(values)
    });
    for (port, (name, packed)) in arguments.iter_mut().zip(labels) {
        (port.name, port.packed) = (Some(name), packed);
    }
    for check in &stored.checks {
        results[check.position].check = Some(check.message.clone());
    }
    for (port, output) in results.iter_mut().filter(|port| port.check.is_none()).zip(&stored.outputs) {
        (port.name, port.packed) = (Some(output.name.clone()), width(&output.axes, output.layout));
    }

    let Some(mesh) = &stored.mesh else { return Ok(Signature { arguments, results, mesh: None }) };
    for (port, split) in arguments.iter_mut().chain(&mut results).zip(mesh.arguments.iter().chain(&mesh.results)) {
        port.split = Split(split.iter().map(|axis| axis.map(|axis| mesh.axes[axis].0.clone())).collect());
    }
    Ok(Signature { arguments, results, mesh: Some(Mesh::new(mesh.axes.iter().cloned()).map_err(Error::Mismatch)?) })
}
