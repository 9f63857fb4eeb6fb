//! Runs a module on a PJRT device or in the interpreter.

use std::path::Path;

use melior::Context;
use melior::ir::Module;
use tl_dialect::{Element, Literal, Port, Scalar, Signature};
use tl_runtime::{Buffer, Client, ElementType, Plugin};

use crate::array::Storage;
use crate::error::counted;
use crate::memory::{self, Budget, Tensor};
use crate::{Array, Error, Result, Target, ports};

/// What runs programs. Clones share a device.
#[derive(Clone)]
pub struct Engine {
    /// The interpreter has none.
    client: Option<Client>,
}

/// How a module is made ready to run. The interpreter runs it as it is, and heeds only the limit.
#[derive(Clone, Debug)]
pub struct CompileOptions {
    /// The cost model. By default, that of the engine's device.
    pub target: Option<Target>,
    /// Whether to plan the computation, or lower each op plainly.
    pub optimize: bool,
    /// Whether relations go to and from the device as bits rather than bytes.
    pub pack_signature: bool,
    /// The most bytes that a run may take. By default, what is free.
    pub memory_limit: Option<u64>,
}

impl Default for CompileOptions {
    fn default() -> Self {
        Self { target: None, optimize: true, pack_signature: true, memory_limit: None }
    }
}

impl Engine {
    /// The first device of the plugin in this file, else in `TL_PJRT_PLUGIN`, else of the installed one.
    pub fn pjrt(plugin: Option<&Path>) -> Result<Self> {
        Ok(Self { client: Some(Client::new(&Plugin::find(plugin)?)?) })
    }

    /// The reference interpreter, which is slow and needs no plugin.
    pub fn interpreter() -> Self {
        Self { client: None }
    }

    /// The cost model that suits the device.
    pub fn target(&self) -> Result<Target> {
        match &self.client {
            Some(client) if client.platform()? != "cpu" => Ok(Target::Gpu),
            _ => Ok(Target::Cpu),
        }
    }

    /// Compiles a copy of a verified module and runs it once.
    pub fn evaluate(
        &self,
        context: &Context,
        module: &Module,
        options: &CompileOptions,
        arguments: &[Literal],
    ) -> Result<Vec<Literal>> {
        let executable = self.compile(context, tl_dialect::clone_module(module), options)?;
        let results = executable.load(arguments.iter().map(Array::from).collect())?.run()?.into_arrays()?;
        Ok(results.iter().map(Array::to_literal).collect())
    }

    /// Makes the function `main` of a verified module ready to run, unless it would not fit in memory.
    pub fn compile<'c>(
        &self,
        context: &Context,
        mut module: Module<'c>,
        options: &CompileOptions,
    ) -> Result<Executable<'c>> {
        let signature = Signature::of(&module)?;
        let largest = Tensor::largest(&module, &signature);
        let budget = Budget::on_device(options.memory_limit, self.client.as_ref().and_then(Client::free_memory));
        let admit = |module: &Module, bytes| budget.admit_run(bytes, module, largest.as_ref());
        let Some(client) = &self.client else {
            admit(&module, memory::interpreted_bytes(&module, &signature))?;
            return Ok(Executable { signature, code: Code::Module(module) });
        };
        admit(
            &module,
            signature.arguments.iter().chain(&signature.results).map(|port| memory::stored_bytes(&port.ty)).sum(),
        )?;

        let CompileOptions { target, optimize, pack_signature, .. } = *options;
        let target = target.map_or_else(|| self.target(), Ok)?;
        tl_passes::lower(context, &mut module, &tl_passes::Options { target, optimize, pack_signature })?;
        memory::admit_addresses(&module)?;

        // By default XLA's CPU back end lets `maximum` and `minimum` drop a NaN, against StableHLO's spec.
        let exact = tl_runtime::CompileOptions::default()
            .with_xla_option("xla_cpu_enable_fast_min_max", tl_runtime::OptionValue::Bool(false));
        let compiled = client.compile(&tl_dialect::to_bytecode(&module), &exact)?;
        // Not every plugin can tell.
        let bytes = compiled.memory_use().ok().map(|planned| planned.total());
        admit(&module, bytes.unwrap_or(0) as f64)?;
        Ok(Executable {
            signature: Signature::of(&module)?,
            code: Code::Device { client: client.clone(), compiled, bytes },
        })
    }
}

/// A program that is ready for its arguments.
pub struct Executable<'c> {
    signature: Signature,
    code: Code<'c>,
}

enum Code<'c> {
    Device { client: Client, compiled: tl_runtime::Executable, bytes: Option<u64> },
    Module(Module<'c>),
}

impl Executable<'_> {
    /// The bytes of arguments, results and temporaries on the device, as the plugin reports them.
    pub fn device_bytes(&self) -> Option<u64> {
        match self.code {
            Code::Device { bytes, .. } => bytes,
            Code::Module(_) => None,
        }
    }

    /// Moves the arguments to where the program runs.
    pub fn load(&self, arguments: Vec<Array>) -> Result<Loaded<'_>> {
        let ports = &self.signature.arguments;
        if arguments.len() != ports.len() {
            let message = format!("the program takes {}, not {}", counted(ports.len(), "argument"), arguments.len());
            return Err(Error::Mismatch(message));
        }
        for ((name, ty), array) in ports::arguments(&self.signature).zip(&arguments) {
            if ty != *array.ty() {
                return Err(Error::Mismatch(format!("the argument '{name}' is a {ty}, not a {}", array.ty())));
            }
        }
        let arguments = ports.iter().zip(arguments);
        let call = match &self.code {
            Code::Device { client, compiled, .. } => {
                let upload = |(port, array): (&Port, Array)| {
                    client.upload(
                        device_element(port.ty.element),
                        &port.ty.shape,
                        &array.bytes_if(port.packed.is_some()),
                    )
                };
                Call::Device(compiled, arguments.map(upload).collect::<Result<_, _>>()?)
            }
            Code::Module(module) => {
                let literal = |(port, array): (&Port, Array)| {
                    Literal::from_bytes(port.ty.clone(), &array.bytes_if(port.packed.is_some()))
                };
                Call::Module(module, arguments.filter_map(literal).collect())
            }
        };
        Ok(Loaded { results: &self.signature.results, call })
    }
}

/// A program with its arguments in place, which can run any number of times.
pub struct Loaded<'e> {
    results: &'e [Port],
    call: Call<'e>,
}

enum Call<'e> {
    Device(&'e tl_runtime::Executable, Vec<Buffer>),
    Module(&'e Module<'e>, Vec<Literal>),
}

impl<'e> Loaded<'e> {
    /// Runs the program and waits for its end.
    pub fn run(&self) -> Result<Outcome<'e>> {
        let values = match &self.call {
            Call::Device(compiled, buffers) => Values::Device(compiled.execute(&Vec::from_iter(buffers))?),
            Call::Module(module, literals) => Values::Host(tl_interpreter::run(module, literals)?),
        };
        Ok(Outcome { ports: self.results, values })
    }
}

/// The results of a run, still where they were computed.
pub struct Outcome<'e> {
    ports: &'e [Port],
    values: Values,
}

enum Values {
    Device(Vec<Buffer>),
    Host(Vec<Literal>),
}

impl Outcome<'_> {
    /// The results that are no checks, if every check holds.
    pub fn into_arrays(self) -> Result<Vec<Array>> {
        let stored: Vec<_> = match self.values {
            Values::Device(buffers) => {
                buffers.into_iter().map(|buffer| buffer.into_host().map(Storage::Device)).collect::<Result<_, _>>()?
            }
            Values::Host(literals) => literals.into_iter().map(|literal| Storage::Bytes(literal.to_bytes())).collect(),
        };
        let mut arrays = Vec::new();
        for (port, storage) in self.ports.iter().zip(stored) {
            let lay_out = if port.packed.is_some() { Array::packed } else { Array::dense };
            let array = lay_out(ports::unpacked_type(port), storage);
            match &port.check {
                None => arrays.push(array),
                Some(message) if array.count(Some(Scalar::Bool(true))) > 0 => {
                    return Err(Error::Check(message.clone()));
                }
                Some(_) => {}
            }
        }
        Ok(arrays)
    }
}

fn device_element(element: Element) -> ElementType {
    match element {
        Element::Bool => ElementType::Bool,
        Element::I8 => ElementType::I8,
        Element::I16 => ElementType::I16,
        Element::I32 => ElementType::I32,
        Element::I64 => ElementType::I64,
        Element::U8 => ElementType::U8,
        Element::U16 => ElementType::U16,
        Element::U32 => ElementType::U32,
        Element::U64 => ElementType::U64,
        Element::F16 => ElementType::F16,
        Element::BF16 => ElementType::Bf16,
        Element::F32 => ElementType::F32,
        Element::F64 => ElementType::F64,
        Element::Complex64 => ElementType::Complex64,
        Element::Complex128 => ElementType::Complex128,
    }
}
