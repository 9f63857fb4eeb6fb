//! An artifact on a device.

use std::sync::Arc;

use super::{Answer, Artifact, Data, Operand, Signature};
use crate::{Cache, CacheUse, Client, CompileOptions, Error, Executable, Result, Sharding, plugin};

/// An artifact that a plugin has compiled. Several threads may run it at once.
pub struct LoadedArtifact {
    signature: Arc<Signature>,
    executable: Executable,
    /// For each argument, if there are several devices.
    shardings: Vec<Sharding>,
    cache_use: CacheUse,
}

impl Artifact {
    /// Has a client compile the program, or take it from a cache. A sharded one runs on
    /// [`Client::with_devices`].
    pub fn load(&self, client: &Client, cache: Option<&Cache>) -> Result<LoadedArtifact> {
        plugin::admit_stablehlo(client.api(), &self.signature.stablehlo)?;
        let devices = self.signature.devices();
        let (client, options) = (&client.with_devices(devices)?, CompileOptions::default().with_devices(devices));
        let (executable, cache_use) = match cache {
            Some(cache) => cache.compile(client, self.code(), &options)?,
            None => (client.compile(self.code(), &options)?, CacheUse::Off),
        };
        let [shardings, of_results] = self.signature.shardings()?.unwrap_or_default();
        let executable = executable.with_result_shardings(of_results);
        Ok(LoadedArtifact { signature: self.signature.clone(), executable, shardings, cache_use })
    }
}

impl LoadedArtifact {
    /// Whether the program came from the cache.
    pub fn cache_use(&self) -> &CacheUse {
        &self.cache_use
    }

    /// The client that has the program's devices.
    pub fn client(&self) -> &Client {
        &self.executable.client
    }

    /// The bare executable, for a caller that keeps the [operands](Signature::operands) on the device, and then
    /// looks at the [checks](Signature::checks) itself.
    #[doc(hidden)]
    pub fn into_executable(self) -> Executable {
        self.executable
    }

    /// Runs the program on data for each of its inputs, by name, and gives its outputs in order.
    ///
    /// # Errors
    ///
    /// [`Error::Check`] if a check fails, as when a recursion does not settle.
    pub fn run(&self, given: &[(&str, Data)]) -> Result<Vec<Answer<'_>>> {
        let (signature, client) = (&*self.signature, self.client());
        given.iter().try_for_each(|(name, _)| signature.input(name).map(drop))?;
        let mut arguments = Vec::new();
        for input in &signature.inputs {
            let mut data = given.iter().filter(|(name, _)| *name == input.name);
            let (Some(&(_, data)), None) = (data.next(), data.next()) else {
                return Err(Error::InvalidArgument(format!("the input '{}' must be given once", input.name)));
            };
            for Operand { element, shape, bytes } in signature.operands(input, data)? {
                arguments.push(match self.shardings.get(arguments.len()) {
                    Some(sharding) => client.upload_sharded(element, sharding, &bytes)?,
                    None => client.upload(element, &shape, &bytes)?,
                });
            }
        }
        let mut results = self.executable.execute(&Vec::from_iter(&arguments))?;
        let types = results.iter().map(|result| Ok((result.element_type()?, result.shape()?)));
        if types.collect::<Result<Vec<_>>>()? != signature.results() {
            return Err(Error::DamagedArtifact("its code does not give what its signature says".into()));
        }
        for (removed, check) in signature.checks.iter().enumerate() {
            if results.remove(check.position - removed).to_vec()?.contains(&0) {
                return Err(Error::Check(check.message.clone()));
            }
        }
        let answers = signature.outputs.iter().zip(results);
        answers.map(|(output, result)| Ok(Answer { signature, output, bytes: result.into_host()? })).collect()
    }
}
