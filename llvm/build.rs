//! Finds LLVM as `mlir-sys` and `tblgen` will, and says how to mend what they would stumble on.
//!
//! This crate depends on nothing, so that Cargo gets here while it is still compiling what those two need.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const INSTALL: &str = "install LLVM 22 with MLIR. On Debian and Ubuntu:
    sudo apt-get install libmlir-22-dev mlir-22-tools llvm-22-dev clang-22 libclang-22-dev libpolly-22-dev";

fn main() {
    let Err(problem) = describe_llvm() else { return };
    let installed = ask(Path::new("llvm-config-22"), "--bindir").ok().filter(|bin| lacks_mlir(bin).is_none());
    let install = if installed.is_some() { String::new() } else { format!("First {INSTALL}\n") };
    let bin = installed.unwrap_or_else(|| "/usr/lib/llvm-22/bin".into());
    let advice = format!(
        "{problem}.\n{install}To point the build at LLVM 22, run this and then Cargo again:
    export PATH=\"{bin}:$PATH\" MLIR_SYS_LINK_SHARED=1"
    );
    advice.lines().for_each(|line| println!("cargo::error={line}"));
}

fn describe_llvm() -> Result<(), String> {
    let config = llvm_config("MLIR_SYS_220_PREFIX")?;
    llvm_config("TABLEGEN_220_PREFIX")?;
    if let Some(file) = lacks_mlir(&ask(&config, "--bindir")?) {
        return Err(format!("this LLVM has no MLIR: {} is missing", file.display()));
    }
    // Otherwise `mlir-sys` links a second, static copy of MLIR.
    if variable("MLIR_SYS_LINK_SHARED").is_none_or(|value| value != "1") {
        return Err("tl links the shared libMLIR, but MLIR_SYS_LINK_SHARED is not 1".into());
    }
    for (name, option) in
        [("VERSION", "--version"), ("BIN", "--bindir"), ("INCLUDE", "--includedir"), ("LIB", "--libdir")]
    {
        println!("cargo::rustc-env=TL_LLVM_{name}={}", ask(&config, option)?);
    }
    Ok(())
}

/// The `llvm-config` under the prefix that a variable names, or else the one on the path.
fn llvm_config(prefix: &str) -> Result<PathBuf, String> {
    let (config, origin) = match variable(prefix) {
        Some(folder) => (Path::new(&folder).join("bin/llvm-config"), format!("under {prefix}={}", folder.display())),
        None => ("llvm-config".into(), "on the PATH".into()),
    };
    match ask(&config, "--version") {
        Ok(version) if version.starts_with("22.") => Ok(config),
        Ok(version) => Err(format!("tl needs LLVM 22, but the llvm-config {origin} is of LLVM {version}")),
        Err(_) => Err(format!("tl needs LLVM 22, but there is no llvm-config {origin}")),
    }
}

fn lacks_mlir(bin: &str) -> Option<PathBuf> {
    let lib = ask(&Path::new(bin).join("llvm-config"), "--libdir").unwrap_or_default();
    let needed = [Path::new(bin).join("mlir-tblgen"), Path::new(&lib).join("libMLIR.so")];
    needed.into_iter().find(|file| !file.exists())
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name)
}

fn ask(config: &Path, option: &str) -> Result<String, String> {
    match Command::new(config).arg(option).output() {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        _ => Err(format!("`{} {option}` failed", config.display())),
    }
}
