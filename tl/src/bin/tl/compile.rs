//! `tl compile`.

use std::io::Write;

use melior::Context;
use melior::ir::Module;
use tl::{Error, Inputs, Result, Target};
use tl_dialect::Diagnostic;

use crate::arguments::{Compile, Emit, Machine};

pub fn compile(Compile { common, emit, output }: &Compile) -> Result<()> {
    let context = tl_dialect::context();
    // The module must serve for any array of the same type.
    let inputs = Inputs { list_sparse_arrays: false, ..common.inputs() };
    let mut job = crate::bind(common.read(&context)?, &inputs)?;
    if *emit == Emit::Stablehlo {
        lower(&context, &mut job.module, &common.machine, false)?;
    }
    let text = tl_dialect::to_text(&job.module, false);
    match output {
        Some(file) => job.results.save_beside(file, text.as_bytes()),
        None => crate::print(|out| out.write_all(text.as_bytes()).map_err(Error::Print)),
    }
}

/// Lowers without a device, unless a plugin is named, whose device then chooses the cost model.
pub fn lower(
    context: &Context,
    module: &mut Module,
    machine: &Machine,
    pack_signature: bool,
) -> Result<Vec<Diagnostic>> {
    let target = match (machine.target, &machine.plugin) {
        (Some(target), _) => target,
        (None, Some(_)) => machine.start_engine()?.target()?,
        (None, None) => Target::Cpu,
    };
    let options = tl_passes::Options { target, optimize: !machine.no_optimize, pack_signature };
    Ok(tl_passes::lower(context, module, &options)?)
}
