//! The limits of `docs/limits.md`: what is within them works, and what is past them is refused at its place.

use std::fs::File;

use insta::assert_snapshot;

use crate::{CLOSURE, Folder, Ran, chain};

fn check(name: &str, program: &str) -> Ran {
    Folder::new().with(name, program).tl(&format!("compile {name} --emit tl"))
}

#[test]
fn nesting_of_mlir() {
    let nested = |depth: usize| {
        let (open, close) = ("[".repeat(depth), "]".repeat(depth));
        format!("// {open}\nfunc.func @main() attributes {{a.s = \"\\\"{open}\",\n a.b = {open}{close}}} {{ return }}")
    };
    check("p.mlir", &nested(255)).quiet();
    assert_snapshot!(check("p.mlir", &nested(200_000)).refused(), @"error: p.mlir:3:263: this is nested more than 256 deep");
    assert_snapshot!(check("p.mlir", &"module {".repeat(100_000)).refused(), @"error: p.mlir:1:2056: this is nested more than 256 deep");
}

#[test]
fn arity() {
    let fact = |columns| format!("R({}).", vec!["7"; columns].join(", "));
    assert_eq!(Folder::new().with("p.tl", fact(32)).tl("run p.tl --count").quiet(), "R\t1\n");
    assert!(check("p.tl", &fact(33)).refused().contains("p.tl:1:"));
}

#[test]
fn size_of_a_program() {
    let folder = Folder::new();
    // The file is one hole, which takes no room.
    File::create(folder.path("p.mlir")).unwrap().set_len(1 << 40).unwrap();
    assert_snapshot!(folder.tl("run p.mlir").refused(), @"error: p.mlir: a program's file may have at most 1 GiB");
}

#[test]
fn the_advice_for_a_closure_that_is_too_large_works() {
    let folder = Folder::new().with("p.tl", CLOSURE).with("Edge.tsv", chain(3));
    let run = |options| folder.tl(&format!("run p.tl -F . --size x=5000000 --memory-limit 2GiB --count {options}"));
    assert!(run("").refused().contains("a query with a constant"));
    assert_eq!(run("--query Path(0,x)?").quiet(), "Path\t3\n");
}

#[test]
fn a_full_device_is_an_error() {
    let folder = Folder::new().with("p.tl", "R(1).");
    let ran = Ran::of(folder.command("run p.tl --engine interpreter").stdout(File::create("/dev/full").unwrap()));
    assert_snapshot!(ran.refused(), @"error: cannot print the results: No space left on device (os error 28)");
}
