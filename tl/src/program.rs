//! Joins a program's file with those of its inputs.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use melior::Context;
use melior::ir::Module;
use tl_dialect::{Element, Signature, TensorType};
use tl_frontend::{Data, Domain, Options, Source};

use crate::data::table::Legend;
use crate::data::tuples::Schema;
use crate::error::FileContext;
use crate::inputs::Opened;
use crate::memory::{self, Budget};
use crate::{Array, Error, Inputs, Note, Result, Results, data, ports};

/// The most bytes in a program's file.
const LONGEST: u64 = 1 << 30;

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// A program that has passed every check that needs no inputs.
pub struct Program<'c> {
    context: &'c Context,
    path: PathBuf,
    form: Form<'c>,
}

enum Form<'c> {
    Text(tl_frontend::Program),
    Module(Module<'c>),
}

/// A program whose sizes are settled.
#[non_exhaustive]
pub struct Job<'c> {
    /// The program as `tl` ops.
    pub module: Module<'c>,
    /// What the module's `main` is to be given.
    pub arguments: Arguments,
    /// What to make of what it returns.
    pub results: Results,
    /// How doubtful rows of the inputs were read.
    pub notes: Vec<Note>,
}

impl<'c> Program<'c> {
    /// Reads MLIR if the file is bytecode or is named `.mlir`, and else Tensor Logic text.
    pub fn read(context: &'c Context, path: &Path, options: &Options) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(LONGEST + 1).read_to_end(&mut bytes)).in_file(path)?;
        if bytes.len() as u64 > LONGEST {
            return Err(Error::in_file(path, "a program's file may have at most 1 GiB"));
        }
        let name = path.to_string_lossy();
        let form = if bytes.starts_with(BYTECODE_MAGIC) || data::extension(path).0 == "mlir" {
            if *options != Options::default() {
                let message =
                    "queries, semirings, temperatures, sizes and sweeps are options of text programs, not of MLIR";
                return Err(Error::in_file(path, message));
            }
            Form::Module(tl_dialect::parse(context, &bytes, &name)?)
        } else {
            let text = String::from_utf8(bytes).map_err(|error| {
                let lines = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
                Error::at_line(path, lines as u64, data::NOT_UTF8)
            })?;
            Form::Text(tl_frontend::Program::parse(Source::new(name, text), options)?)
        };
        Ok(Self { context, path: path.into(), form })
    }

    /// Whether the sizes of its tensors wait for inputs.
    pub fn needs_inputs(&self) -> bool {
        matches!(&self.form, Form::Text(program) if program.inputs().iter().any(|input| input.required))
    }

    /// Finds the inputs, and reads as much of them as settles every size.
    pub fn bind(self, inputs: &Inputs) -> Result<Job<'c>> {
        let budget = Budget::new(inputs.memory_limit);
        let (module, wanted, legends, files) = match self.form {
            Form::Text(program) => {
                let schemas =
                    program.inputs().iter().map(|input| inputs.schema(&input.name, input.rank, input.element));
                let files = Files::open(&schemas.collect_vec(), inputs, &budget)?;
                let bound = program.bind(files.describe()).map_err(|error| match error.missing_input() {
                    Some(name) => error.clone().with_help(inputs.advice(name)),
                    None => error,
                })?;
                let wanted = bound
                    .arguments()
                    .iter()
                    .map(|argument| (argument.name.clone(), Wanted::Cells(argument.element, argument.domains.clone())));
                (bound.emit(self.context), wanted.collect(), bound.results().iter().map(Legend::from).collect(), files)
            }
            Form::Module(module) => {
                let signature = Signature::of(&module)?;
                let arguments = ports::arguments(&signature).collect_vec();
                if let Some(name) = arguments.iter().map(|(name, _)| name).duplicates().next() {
                    return Err(Error::in_file(&self.path, format!("two arguments are named '{name}'")));
                }
                let schemas = arguments.iter().map(|(name, ty)| inputs.schema(name, ty.rank(), ty.element));
                let files = Files::open(&schemas.collect_vec(), inputs, &budget)?;
                let wanted = arguments.into_iter().map(|(name, ty)| (name, Wanted::Tensor(ty)));
                let legends = ports::results(&signature).map(|(name, ty)| Legend::positional(name, &ty));
                (module, wanted.collect(), legends.collect(), files)
            }
        };
        let read = files.opened.iter().map(|(_, file)| file.path()).chain([&*self.path]);
        let (results, notes) = (Results::new(legends, read, &files.sought), files.notes());
        let arguments = Arguments { wanted, files: files.opened.into_iter().collect(), inputs: inputs.clone(), budget };
        Ok(Job { module, arguments, results, notes })
    }
}

/// The files of the inputs that have one.
struct Files {
    opened: Vec<(String, Opened)>,
    /// Every file that was looked for.
    sought: Vec<PathBuf>,
}

impl Files {
    fn open(schemas: &[Schema], inputs: &Inputs, budget: &Budget) -> Result<Self> {
        inputs.check(&schemas.iter().map(|schema| schema.name).collect_vec())?;
        let mut opened = Vec::new();
        for &schema in schemas {
            if let Some(path) = inputs.find(schema.name)? {
                opened.push((schema.name.into(), Opened::new(&path, schema, budget)?));
            }
        }
        Ok(Self { opened, sought: schemas.iter().flat_map(|schema| inputs.candidates(schema.name)).collect() })
    }

    fn describe(&self) -> HashMap<String, Data> {
        let describe = |file: &Opened| match file {
            Opened::Array(file) => Data::Array { shape: file.ty.shape.clone(), element: file.ty.element },
            Opened::Tuples(tuples) => tuples.describe(),
        };
        self.opened.iter().map(|(name, file)| (name.clone(), describe(file))).collect()
    }

    fn notes(&self) -> Vec<Note> {
        let texts = self.opened.iter().filter_map(|(_, file)| match file {
            Opened::Tuples(tuples) => Some(tuples),
            Opened::Array(_) => None,
        });
        let texts = texts.collect_vec();
        texts.iter().flat_map(|tuples| tuples.notes(&texts)).collect()
    }
}

/// The inputs of a job, not yet laid out.
pub struct Arguments {
    wanted: Vec<(String, Wanted)>,
    files: HashMap<String, Opened>,
    inputs: Inputs,
    budget: Budget,
}

enum Wanted {
    /// A text program takes an array as it is, and rows as the operands of `tl.tuples`.
    Cells(Element, Vec<Domain>),
    /// A module takes one type, whatever the file.
    Tensor(TensorType),
}

impl Arguments {
    /// Reads, checks and converts every cell.
    pub fn read(mut self) -> Result<Vec<Array>> {
        let mut arrays = Vec::new();
        for (name, wanted) in &self.wanted {
            let missing = || Error::Mismatch(format!("the input '{name}' is missing; {}", self.inputs.advice(name)));
            match (self.files.remove(name).ok_or_else(missing)?, wanted) {
                (Opened::Array(file), Wanted::Tensor(ty)) if file.ty.shape != ty.shape => {
                    let message = format!("'{name}' has the shape {:?}, not {:?}", ty.shape, file.ty.shape);
                    return Err(Error::in_file(&file.path, message));
                }
                (Opened::Array(file), &Wanted::Cells(element, _) | &Wanted::Tensor(TensorType { element, .. })) => {
                    arrays.push(file.read(name, element, &self.budget)?);
                }
                (Opened::Tuples(tuples), Wanted::Cells(element, domains)) => {
                    arrays.extend(tuples.into_operands(*element, domains)?)
                }
                (Opened::Tuples(tuples), Wanted::Tensor(ty)) => {
                    self.budget.admit_file(&tuples.path, name, memory::stored_bytes(ty) as usize)?;
                    arrays.push(tuples.into_tensor(ty)?);
                }
            }
        }
        Ok(arrays)
    }
}
