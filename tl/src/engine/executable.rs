//! A program that is ready to run.

use std::fmt;
use std::sync::Arc;

use tl_dialect::{Literal, Signature, TensorType};
use tl_runtime::{CacheUse, Client};

use super::argument::Placed;
use super::device_array::DeviceArray;
use super::outputs::Domains;
use crate::array::Storage;
use crate::error::counted;
use crate::extension::{PassReport, Server, Sites};
use crate::{Argument, Call, Domain, Error, HostArray, Outputs, Result, ports};

/// A program that is ready for its inputs. It needs no MLIR context, and any number of threads may run it at once.
pub struct Executable {
    signature: Signature,
    inputs: Vec<(String, TensorType)>,
    outputs: Vec<(String, TensorType)>,
    code: Code,
    sites: Sites,
    passes: Vec<PassReport>,
    domains: Arc<Domains>,
    /// The inputs that it was compiled for, and that no result needs.
    unused: Vec<String>,
}

pub(super) enum Code {
    Compiled {
        client: Client,
        compiled: tl_runtime::Executable,
        bytes: Option<u64>,
        cache_use: CacheUse,
    },
    /// A module belongs to one context and one thread, so each run reads its own.
    Interpreted {
        bytecode: Vec<u8>,
    },
}

impl Executable {
    pub(super) fn new(signature: Signature, code: Code, sites: Sites, passes: Vec<PassReport>) -> Self {
        let (inputs, outputs) = (ports::arguments(&signature).collect(), Vec::from_iter(ports::results(&signature)));
        let positions = |ty: &TensorType| ty.shape.iter().map(|&size| Domain::positional(size)).collect();
        let domains = Arc::new(Domains(outputs.iter().map(|(name, ty)| (name.clone(), positions(ty))).collect()));
        Self { signature, inputs, outputs, code, sites, passes, domains, unused: Vec::new() }
    }

    /// Adds what only the text knows: the domains of each output, and the names of the inputs on offer.
    pub(super) fn of_text<'a>(self, domains: Vec<Vec<Domain>>, offered: impl Iterator<Item = &'a str>) -> Self {
        let domains = Arc::new(Domains(self.outputs.iter().map(|(name, _)| name.clone()).zip(domains).collect()));
        let unused = offered.filter(|name| self.position(name).is_err()).map(String::from).collect();
        Self { domains, unused, ..self }
    }

    pub(super) fn ignores(&self, input: &str) -> bool {
        self.unused.iter().any(|name| name == input)
    }

    /// The name and the type of each input, in order.
    pub fn inputs(&self) -> &[(String, TensorType)] {
        &self.inputs
    }

    /// The name and the type of each output, in order.
    pub fn outputs(&self) -> &[(String, TensorType)] {
        &self.outputs
    }

    /// The values that the positions on each axis of an output stand for, such as the names in a program's facts.
    pub fn domains(&self, output: &str) -> Result<&[Domain]> {
        self.domains.of(output)
    }

    /// The bytes of arguments, results and temporaries on the device, as the plugin reports them.
    pub fn device_bytes(&self) -> Option<u64> {
        match self.code {
            Code::Compiled { bytes, .. } => bytes,
            Code::Interpreted { .. } => None,
        }
    }

    /// Whether the program came from [the cache](crate::CompileOptions::cache).
    pub fn cache_use(&self) -> &CacheUse {
        match &self.code {
            Code::Compiled { cache_use, .. } => cache_use,
            Code::Interpreted { .. } => &CacheUse::Off,
        }
    }

    /// What each pass did, in order. There are reports only if [a pass was added](crate::extension::Extensions::add_pass).
    pub fn passes(&self) -> &[PassReport] {
        &self.passes
    }

    /// Moves one input to where the program runs, for any number of runs.
    pub fn upload<'a>(&self, name: &str, value: impl Into<Argument<'a>>) -> Result<DeviceArray> {
        self.upload_at(self.position(name)?, value.into())
    }

    /// Moves all inputs, in order, to where the program runs.
    pub fn upload_all<'a>(&self, values: impl IntoIterator<Item: Into<Argument<'a>>>) -> Result<Vec<DeviceArray>> {
        self.one_for_each_input(values)?.map(|(position, value)| self.upload_at(position, value)).collect()
    }

    /// Starts a run whose inputs are given by name.
    pub fn call(&self) -> Call<'_> {
        Call::new(self)
    }

    /// Runs the program on its inputs, in order, and waits for its end.
    ///
    /// # Errors
    ///
    /// [`Error::Check`] if a check fails, as when a recursion does not settle, and [`Error::Handler`] if a
    /// handler does.
    pub fn run<'a>(&self, values: impl IntoIterator<Item: Into<Argument<'a>>>) -> Result<Outputs> {
        let placed = self.one_for_each_input(values)?.map(|(position, value)| self.place(position, value));
        let placed = placed.collect::<Result<Vec<_>>>()?;
        let ports = self.signature.results.iter();
        let results = match &self.code {
            Code::Compiled { compiled, .. } => {
                let buffers = self.execute(compiled, placed)?;
                ports.zip(buffers).map(|(port, buffer)| DeviceArray::on_device(port, buffer)).collect()
            }
            Code::Interpreted { bytecode } => {
                let literals = self.sites.serve(|server| self.interpret(bytecode, &placed, server))?;
                let array = |(port, cells): (_, Literal)| HostArray::at_port(port, Storage::Bytes(cells.to_bytes()));
                ports.zip(literals).map(array).map(DeviceArray::on_host).collect()
            }
        };
        Outputs::checked(&self.signature.results, self.domains.clone(), results)
    }

    pub(super) fn position(&self, name: &str) -> Result<usize> {
        ports::position(self.inputs.iter().map(|(name, ty)| (name, ty)), "input", name)
    }

    fn one_for_each_input<'a>(
        &self,
        values: impl IntoIterator<Item: Into<Argument<'a>>>,
    ) -> Result<impl Iterator<Item = (usize, Argument<'a>)>> {
        let values: Vec<_> = values.into_iter().map(Into::into).collect();
        if values.len() != self.inputs.len() {
            let message = format!("the program takes {}, not {}", counted(self.inputs.len(), "argument"), values.len());
            return Err(Error::Mismatch(message));
        }
        Ok(values.into_iter().enumerate())
    }

    fn upload_at(&self, position: usize, value: Argument) -> Result<DeviceArray> {
        match self.place(position, value)? {
            Placed::Owned(array) => Ok(array),
            Placed::Borrowed(array) => self.upload_at(position, array.to_host()?.into()),
        }
    }

    fn place<'a>(&self, position: usize, value: Argument<'a>) -> Result<Placed<'a>> {
        let (name, ty) = &self.inputs[position];
        if value.ty() != ty {
            return Err(Error::WrongType { name: name.clone(), expected: ty.clone(), found: value.ty().clone() });
        }
        let client = match &self.code {
            Code::Compiled { client, .. } => Some(client),
            Code::Interpreted { .. } => None,
        };
        let port = &self.signature.arguments[position];
        let sharding = self.signature.mesh.as_ref().map(|mesh| ports::sharding(port, mesh)).transpose()?;
        value.place(port, client, sharding.as_ref())
    }

    fn execute(&self, compiled: &tl_runtime::Executable, placed: Vec<Placed>) -> Result<Vec<tl_runtime::Buffer>> {
        let buffers = placed.into_iter().flat_map(Placed::into_buffer).collect();
        if self.sites.is_empty() {
            return Ok(compiled.execute_donating(buffers)?);
        }
        self.sites.serve(|server| {
            Ok(compiled.execute_with_host(buffers, &|site, operands, results| server.call(site, operands, results))?)
        })
    }

    fn interpret(&self, bytecode: &[u8], placed: &[Placed], server: &Server) -> Result<Vec<Literal>> {
        let mut literals = Vec::new();
        for (port, array) in self.signature.arguments.iter().zip(placed) {
            let bytes = array.to_host()?.bytes_if(port.packed.is_some()).into_owned();
            literals.extend(Literal::from_bytes(port.ty.clone(), &bytes));
        }
        let context = tl_dialect::context();
        let module = tl_dialect::parse(&context, bytecode, "")?;
        Ok(tl_interpreter::run_with(&module, &literals, Some(server))?)
    }
}

impl fmt::Debug for Executable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Executable").field("inputs", &self.inputs).field("outputs", &self.outputs).finish()
    }
}
