//! `tl run`.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};
use std::{panic, thread};

use melior::ir::Module;
use tl::{Arguments, Artifact, CacheUse, Program, Result, Results};

use crate::arguments::{Common, Run};

pub fn run(arguments: &Run) -> Result<()> {
    let Run { common, output_dir, format, count, repeat, stats } = arguments;
    thread::scope(|scope| {
        // A plugin takes longer to start than a small program takes to read.
        let engine = scope.spawn(|| common.machine.start_engine());
        let (mut prepare, mut compile) = (Duration::ZERO, Duration::ZERO);

        let context = tl_dialect::context();
        let program = timed(&mut compile, || common.read(&context))?;
        let (code, arguments, results) = timed(&mut prepare, || bind(program, common))?;
        if let Some(folder) = output_dir {
            results.files(folder, *format)?;
        }
        if let Some(file) = stats {
            results.check_writable(file)?;
        }
        let arrays = timed(&mut prepare, || arguments.read())?;

        let engine = engine.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?;
        let executable = timed(&mut compile, || match code {
            Code::Module(module) => engine.compile(&context, module, &common.machine.options()),
            Code::Artifact(artifact) => engine.load(&artifact, &common.machine.options()),
        })?;
        // The default folder is often read-only, as in a container, and the user has not asked for it.
        if let (CacheUse::Unsaved(reason), Some(folder)) = (executable.cache_use(), &common.machine.cache_dir) {
            let warning = format!("the cache {} did not take the compiled program: {reason}", folder.display());
            crate::tell(&format!("warning: {}\n", tl::printable(&warning)));
        }
        let loaded = timed(&mut prepare, || executable.upload_all(arrays))?;
        crate::status::show("running");
        let mut runs = Vec::new();
        let outcome = loop {
            let start = Instant::now();
            let outcome = executable.run(&loaded)?;
            runs.push(milliseconds(start.elapsed()));
            if runs.len() == repeat.get() {
                break outcome;
            }
        };
        drop(loaded);
        let arrays = outcome.into_arrays()?;

        if let Some(folder) = output_dir {
            results.save(&arrays, folder, *format)?;
        }
        if let Some(file) = stats {
            let stats = serde_json::json!({
                "prepare_ms": milliseconds(prepare),
                "compile_ms": milliseconds(compile),
                "run_ms": runs,
                "cache": match executable.cache_use() {
                    CacheUse::Off => "off",
                    CacheUse::Hit => "hit",
                    _ => "miss",
                },
                "device_bytes": executable.device_bytes(),
            });
            results.save_beside(file, format!("{stats:#}\n").as_bytes())?;
        }
        match (count, output_dir) {
            (true, _) => crate::print(|out| results.print_counts(&arrays, out)),
            (false, None) => crate::print(|out| results.print(&arrays, io::stdout().is_terminal(), out)),
            (false, Some(_)) => Ok(()),
        }
    })
}

enum Code<'c> {
    Module(Module<'c>),
    Artifact(Artifact),
}

fn bind<'c>(program: Program<'c>, common: &Common) -> Result<(Code<'c>, Arguments, Results)> {
    if let Some(artifact) = program.artifact() {
        let job = crate::artifact::bind(artifact, common)?;
        return Ok((Code::Artifact(artifact.clone()), job.arguments, job.results));
    }
    let job = crate::bind(program, &common.inputs())?;
    Ok((Code::Module(job.module), job.arguments, job.results))
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = work();
    *total += start.elapsed();
    value
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}
