//! Ascent as a peer. After the program's name it takes the arguments that bench/peers describes.

mod programs;

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use programs::{Closure, ParallelClosure, ParallelPointsTo, ParallelSameGeneration, PointsTo, Program, SameGeneration};

type Pair = (u32, u32);
type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [program, inputs, _result, runs, stats, answer @ ..] = arguments.as_slice() else {
        return Err("usage: ascent-peer PROGRAM INPUTS RESULT RUNS STATS [ANSWER]".into());
    };
    let measure = match program.as_str() {
        "closure" => measure::<Closure>,
        "same-generation" => measure::<SameGeneration>,
        "points-to" => measure::<PointsTo>,
        "parallel-closure" => measure::<ParallelClosure>,
        "parallel-same-generation" => measure::<ParallelSameGeneration>,
        "parallel-points-to" => measure::<ParallelPointsTo>,
        _ => return Err(format!("there is no program '{program}'").into()),
    };
    measure(inputs.as_ref(), runs.parse()?, stats.as_ref(), answer.first().map(Path::new))
}

fn measure<P: Program>(folder: &Path, runs: usize, stats: &Path, answer: Option<&Path>) -> Result<()> {
    let start = Instant::now();
    let inputs: Vec<_> =
        P::INPUTS.iter().map(|name| read_pairs(&folder.join(format!("{name}.tsv")))).collect::<Result<_>>()?;
    let mut program = P::new(&inputs);
    let prepare_ms = milliseconds_since(start);

    let mut run_ms = Vec::new();
    for run in 0..runs {
        if run > 0 {
            program = P::new(&inputs);
        }
        let start = Instant::now();
        program.solve();
        run_ms.push(milliseconds_since(start));
    }
    fs::write(stats, format!(r#"{{"prepare_ms": {prepare_ms}, "run_ms": {run_ms:?}}}"#))?;
    println!("measured");
    io::stdin().read_line(&mut String::new())?;

    if let Some(answer) = answer {
        let mut file = BufWriter::new(File::create(answer)?);
        for id in program.result().flat_map(<[u32; 2]>::from) {
            file.write_all(&id.to_le_bytes())?;
        }
        file.flush()?;
    }
    // Freeing the indices one by one takes seconds.
    std::mem::forget(program);
    Ok(())
}

/// The distinct rows of a file: Ascent keeps repeated facts, and joins each of them.
fn read_pairs(path: &Path) -> Result<Vec<Pair>> {
    let parse = |line: &str| {
        let (first, second) = line.split_once('\t').ok_or("a row has fewer than two columns")?;
        Ok((first.parse()?, second.parse()?))
    };
    let mut pairs = fs::read_to_string(path)?.lines().map(parse).collect::<Result<Vec<Pair>>>()?;
    pairs.sort_unstable();
    pairs.dedup();
    Ok(pairs)
}

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}
