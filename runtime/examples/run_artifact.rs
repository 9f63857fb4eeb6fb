//! Runs an artifact of rules with the runtime crate alone: no MLIR, no LLVM.
//!
//! Each line of standard input is a fact: the input's name, its columns and, if it has one, an `f32` value.
//!
//! ```sh
//! printf 'Edge Oslo Bergen\nEdge Bergen Tromso\n' |
//!     cargo run -p tl-runtime --example run_artifact runtime/tests/samples/paths-v1.tla
//! ```

use std::collections::HashMap;
use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;

use tl_runtime::artifact::{Artifact, Data, Signature, Value};
use tl_runtime::{Cache, Client, ElementType, Plugin};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Default)]
struct Facts {
    positions: Vec<u32>,
    values: Option<Vec<u8>>,
}

fn main() -> ExitCode {
    tl_runtime::silence_plugin_logs();
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<()> {
    let artifact = Artifact::read(std::env::args_os().nth(1).ok_or("usage: run_artifact FILE < FACTS")?)?;
    let facts = read_facts(artifact.signature())?;
    let given = facts
        .iter()
        .map(|(&name, Facts { positions, values })| (name, Data::Tuples { positions, values: values.as_deref() }));

    let client = Client::new(&Plugin::find(None)?)?;
    let program = artifact.load(&client, Cache::of_user().as_ref())?;
    let mut out = io::stdout().lock();
    for answer in program.run(&Vec::from_iter(given))? {
        for (columns, cell) in answer.rows() {
            let value = match answer.output().element {
                ElementType::Bool => String::new(),
                ElementType::F32 => format!(" {}", f32::from_ne_bytes(cell.try_into()?)),
                other => return Err(format!("this example does not print {other:?}").into()),
            };
            let columns: String = columns.iter().map(|column| format!(" {column}")).collect();
            writeln!(out, "{}{columns}{value}", answer.output().name)?;
        }
    }
    Ok(())
}

fn read_facts(signature: &Signature) -> Result<HashMap<&str, Facts>> {
    let mut all: HashMap<_, _> = signature.inputs.iter().map(|input| (&*input.name, Facts::default())).collect();
    for line in io::stdin().lines() {
        let line = line?;
        let mut words = line.split_whitespace();
        let Some(name) = words.next() else { continue };
        let input = signature.input(name)?;
        let facts = all.entry(&input.name).or_default();
        for domain in input.axes.iter().map(|&axis| &signature.domains[axis]) {
            let word = words.next().ok_or_else(|| format!("'{line}' has too few columns"))?;
            let value = word.parse().map_or_else(|_| word.into(), Value::Number);
            facts.positions.push(domain.position(&value).ok_or_else(|| format!("the artifact does not know {value}"))?);
        }
        match (words.next(), words.next()) {
            (None, _) => {}
            (Some(word), None) if input.element == ElementType::F32 => {
                facts.values.get_or_insert_default().extend(word.parse::<f32>()?.to_ne_bytes());
            }
            _ => return Err(format!("'{line}' has too many columns").into()),
        }
    }
    Ok(all)
}
