//! From a program and samples of its inputs to an artifact, which serves for all inputs of the same signature.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use melior::ir::Module;
use tl_dialect::{Function, MAX_AXIS, Port, Side};
use tl_frontend::{Data, Domain};
use tl_runtime::artifact::{Artifact, Check, Input, Layout, Mesh, Output, Signature};

use super::portable::{Portable, lower_alone};
use crate::arguments::Wanted;
use crate::engine::device_element;
use crate::{CompileOptions, Error, Inputs, Job, Program, Result, Version};

/// What the caller may choose about an artifact, besides how the program is compiled.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ArtifactOptions {
    /// For inputs of tuples by name, the most that a run may give. By default, the rows of the sample.
    pub capacities: Vec<(String, usize)>,
    /// The version of StableHLO. By default, the oldest that can hold the program.
    pub stablehlo: Option<Version>,
}

impl<'c> Program<'c> {
    /// Compiles the program for any inputs with the types, shapes and domains of these. It needs no device.
    /// The job is the one that the samples make, with its module lowered.
    pub fn into_artifact(
        self,
        samples: &Inputs,
        compile: &CompileOptions,
        options: &ArtifactOptions,
    ) -> Result<(Artifact, Job<'c>)> {
        let (context, path) = (self.context, self.path.clone());
        // Which cells of an array are empty is no part of a signature.
        let samples = Inputs { list_sparse_arrays: false, ..samples.clone() };
        let mut job = self.bind_with(&samples, Some(Capacities(&options.capacities)))?;
        lower_alone(context, &mut job.module, compile)?;
        forget_folder(&job.module, &path)?;
        let Portable { version, bytes } = Portable::of_lowered(context, &job.module, options.stablehlo.as_ref())?;
        Ok((Artifact::new(&describe(&job, version)?, &bytes)?, job))
    }
}

/// How many tuples each input may have, whatever its sample has.
#[derive(Clone, Copy)]
pub(crate) struct Capacities<'a>(&'a [(String, usize)]);

impl Capacities<'_> {
    /// Describes the inputs as the artifact takes them.
    pub fn apply(self, declared: &[tl_frontend::Input], inputs: &mut HashMap<String, Data>) -> Result<()> {
        // A row without columns cannot be marked as padding, so the code would know whether the fact holds.
        for input in declared.iter().filter(|input| input.rank == 0) {
            if let Some(data @ Data::Tuples { .. }) = inputs.get_mut(&input.name) {
                *data = Data::Array { shape: Vec::new(), element: input.element };
            }
        }
        if let Some(name) = self.0.iter().map(|(name, _)| name).duplicates().next() {
            return Err(Error::Mismatch(format!("the input '{name}' is given two capacities")));
        }
        for (name, capacity) in self.0 {
            let Some(Data::Tuples { rows, .. } | Data::Sparse { rows, .. }) = inputs.get_mut(name) else {
                return Err(Error::Mismatch(format!("'{name}' is no input of tuples, so it has no capacity")));
            };
            if *capacity > MAX_AXIS {
                return Err(Error::Mismatch(format!("the capacity of '{name}' may be at most {MAX_AXIS}")));
            }
            *rows = *capacity;
        }
        Ok(())
    }
}

/// A check's message starts with the program's path, which would make the key depend on where it was compiled.
fn forget_folder(module: &Module, program: &Path) -> Result<()> {
    let main = Function::main(module).map_err(tl_dialect::Diagnostics::from)?;
    let (path, name) = (program.to_string_lossy(), program.file_name().unwrap_or_default().to_string_lossy());
    for (position, port) in tl_dialect::Signature::of(module)?.results.iter().enumerate() {
        if let Some(rest) = port.check.as_ref().and_then(|message| message.strip_prefix(&format!("{path}:"))) {
            main.set_port_attribute(Side::Results, position, "tl.check", &format!("{name}:{rest}"));
        }
    }
    Ok(())
}

fn describe(Job { module, arguments, results, .. }: &Job, version: Version) -> Result<Signature> {
    let lowered = tl_dialect::Signature::of(module)?;
    let (mut signature, mut domains) = (Signature::new(version), Domains::default());

    let mut ports = lowered.arguments.iter();
    for (name, wanted) in arguments.wanted() {
        let layout = layout_of(ports.next().expect("each input has an argument"));
        let (element, axes, layout) = match wanted {
            Wanted::Argument(argument) => {
                let layout = match argument.layout {
                    tl_frontend::Layout::Array => layout,
                    tl_frontend::Layout::Tuples { rows, valued } => {
                        valued.then(|| ports.next());
                        Layout::Tuples { capacity: rows, valued, sorted: argument.sorted }
                    }
                };
                (argument.element, domains.all(&argument.domains), layout)
            }
            Wanted::Tensor(ty, _) => {
                (ty.element, ty.shape.iter().map(|&size| domains.one(&Domain::positional(size))).collect(), layout)
            }
            _ => unreachable!("the samples are not read"),
        };
        let mut input = Input::new(name.clone(), device_element(element), axes, layout);
        if let (Wanted::Argument(argument), Layout::Dense) = (wanted, layout) {
            let mut absent = Vec::new();
            argument.absent.convert(element).write(element, &mut absent);
            input.absent = Some(absent).filter(|bytes| bytes.iter().any(|&byte| byte != 0));
        }
        signature.inputs.push(input);
    }
    (signature.omitted, signature.unused) = arguments.left_out();

    let mut legends = results.legends().iter();
    for (position, port) in lowered.results.iter().enumerate() {
        if let Some(message) = port.check.clone() {
            signature.checks.push(Check::new(position, message));
            continue;
        }
        let (legend, element) =
            (legends.next().expect("each result has a legend"), crate::ports::unpacked_type(port).element);
        let mut output =
            Output::new(legend.name.clone(), device_element(element), domains.all(&legend.domains), layout_of(port));
        legend.absent.inspect(|absent| absent.convert(element).write(element, output.absent.insert(Vec::new())));
        output.labels = legend.labels.as_ref().map(|labels| domains.one(labels));
        signature.outputs.push(output);
    }

    signature.domains = domains.0.iter().map(super::store_domain).collect();
    signature.mesh = lowered.mesh.as_ref().filter(|mesh| mesh.devices() > 1).map(|mesh| {
        let split = |port: &Port| port.split.0.iter().map(|index| mesh.position(index.as_ref()?)).collect();
        let [arguments, results] =
            [&lowered.arguments, &lowered.results].map(|ports| ports.iter().map(split).collect());
        Mesh::new(mesh.axes().map(|(index, size)| (index.into(), size)).collect(), arguments, results)
    });
    Ok(signature)
}

fn layout_of(port: &Port) -> Layout {
    if port.packed.is_some() { Layout::Packed } else { Layout::Dense }
}

/// The distinct domains so far. Each is stored once, since it may hold millions of names.
#[derive(Default)]
struct Domains(Vec<Domain>);

impl Domains {
    fn one(&mut self, domain: &Domain) -> usize {
        self.0.iter().position(|known| known == domain).unwrap_or_else(|| {
            self.0.push(domain.clone());
            self.0.len() - 1
        })
    }

    fn all(&mut self, domains: &[Domain]) -> Vec<usize> {
        domains.iter().map(|domain| self.one(domain)).collect()
    }
}
