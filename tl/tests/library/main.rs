//! The library, as a Rust program uses it.

mod extensions;
mod serving;

use tl::{CompileOptions, Engine, Executable};

fn engines() -> [Engine; 2] {
    [Engine::interpreter(), Engine::pjrt(None).unwrap()]
}

/// The context is gone by the time that the executable runs.
fn compile(engine: &Engine, mlir: &str, options: &CompileOptions) -> tl::Result<Executable> {
    let context = tl_dialect::context();
    engine.compile(&context, tl_dialect::parse(&context, mlir.as_bytes(), "test.mlir")?, options)
}
