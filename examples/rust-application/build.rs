//! Lets the program find the shared libMLIR, which Debian keeps off the loader's path.

fn main() -> Result<(), std::env::VarError> {
    println!("cargo::rustc-link-arg=-Wl,-rpath,{}", std::env::var("DEP_TL_MLIR_LIBDIR")?);
    Ok(())
}
