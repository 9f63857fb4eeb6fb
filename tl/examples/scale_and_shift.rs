//! An op of an application's own between `tl` ops: `cargo run --example scale_and_shift`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array1, IxDyn, array};
use tl::extension::{Attribute, ExtensionOp, Failure, Handler, Invocation, Stage};
use tl::{CompileOptions, Engine};

const OP: &str = "application.scale_and_shift";

/// What the handler and the pass share.
struct State {
    gain: f32,
    sites: AtomicUsize,
    calls: AtomicUsize,
}

struct ScaleAndShift(Arc<State>);

fn bias(op: &ExtensionOp) -> Result<f32, Failure> {
    Ok(op.attribute("bias").and_then(Attribute::as_f64).ok_or("it needs a number 'bias'")? as f32)
}

impl Handler for ScaleAndShift {
    fn check(&self, op: &ExtensionOp) -> Result<(), Failure> {
        bias(op).map(drop)
    }

    fn call(&self, call: &mut Invocation) -> Result<(), Failure> {
        let (gain, bias) = (self.0.gain, bias(call.op())?);
        self.0.calls.fetch_add(1, Ordering::Relaxed);
        Ok(call.set_result(0, &call.operand::<f32, IxDyn>(0)?.mapv(|x| gain * x + bias))?)
    }
}

fn run(engine: &Engine) -> tl::Result<(Array1<f32>, Arc<State>)> {
    let state = Arc::new(State { gain: 0.5, sites: 0.into(), calls: 0.into() });
    let mut options = CompileOptions::default();
    options.extensions.bind(OP, ScaleAndShift(state.clone()))?;
    let shared = state.clone();
    options.extensions.add_pass("count-sites", Stage::Written, move |pass| {
        shared.sites.store(pass.matching(OP).len(), Ordering::Relaxed);
        Ok(())
    });

    let context = tl::context();
    let module = tl::parse_mlir(&context, include_bytes!("scale_and_shift.mlir"), "scale_and_shift.mlir")?;
    let executable = engine.compile(&context, module, &options)?;
    let outputs = executable.call().with("X", &array![1f32, -2.0, 0.25]).run()?;
    Ok((outputs.array("Y")?, state))
}

fn main() -> tl::Result<()> {
    tl::silence_plugin_logs();
    let (y, state) = run(&Engine::pjrt(None)?)?;
    println!("Y = {y}; sites: {:?}, calls: {:?}", state.sites, state.calls);
    Ok(())
}

#[test]
fn both_engines_give_the_exact_values() {
    for engine in [Engine::interpreter(), Engine::pjrt(None).unwrap()] {
        let (y, state) = run(&engine).unwrap();
        assert_eq!(y, array![0.25, 1.75, 0.625]);
        assert_eq!([&state.sites, &state.calls].map(|count| count.load(Ordering::Relaxed)), [1, 1]);
    }
}
