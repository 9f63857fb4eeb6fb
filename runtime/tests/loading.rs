//! Files that are not a usable plugin, and what the crate itself links.

use std::path::Path;
use std::process::Command;

use tl_runtime::{Error, Plugin};

/// Builds `mock_plugin.c` with these definitions, and gives the reason why it does not load.
fn refusal_of_mock(definitions: &str) -> Error {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("mock.so");
    let built = Command::new("cc")
        .args(["-shared", "-fPIC", "tests/mock_plugin.c", "-o"])
        .arg(&library)
        .args(definitions.split(' ').map(|definition| format!("-D{definition}")))
        .status();
    assert!(built.unwrap().success());
    Plugin::load(&library).unwrap_err()
}

#[track_caller]
fn assert_says(error: Error, words: &str) {
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn another_major_version_is_refused() {
    let error = refusal_of_mock("MAJOR=1 MINOR=3 FUNCTIONS=200");
    assert_says(error, "has API version 1.3, but version 0.54 or a later 0.x is needed");
}

#[test]
fn a_short_table_is_refused_without_reading_past_it() {
    let error = refusal_of_mock("MAJOR=0 MINOR=20 FUNCTIONS=2");
    assert_says(error, "has API version 0.20 and too few functions, but version 0.54");
}

#[test]
fn a_null_function_is_not_called() {
    let error = refusal_of_mock("MAJOR=0 MINOR=90 FUNCTIONS=200");
    assert_says(error, "does not provide PJRT_Plugin_Initialize");
}

#[test]
fn another_kind_of_library_is_refused() {
    let error = refusal_of_mock("MAJOR=0 MINOR=90 FUNCTIONS=200 GetPjrtApi=unrelated");
    assert_says(error, "it has no function GetPjrtApi");
}

#[test]
fn a_missing_or_foreign_file_is_named_with_the_remedy() {
    for file in ["no-such-plugin.so", "Cargo.toml"] {
        let refusal = || Plugin::find(Some(Path::new(file))).unwrap_err();
        assert_says(refusal(), &format!("cannot load the PJRT plugin {file}: "));
        assert_says(refusal(), "`tl plugin install cpu`");
    }
}

#[test]
fn nothing_of_llvm_is_linked() {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--package=tl-runtime", "--edges=normal", "--prefix=none"])
        .output()
        .unwrap();
    let crates = String::from_utf8(tree.stdout).unwrap();
    assert!(crates.contains("pjrt-sys"), "{}", String::from_utf8_lossy(&tree.stderr));
    for name in crates.lines().filter_map(|line| line.split(' ').next()) {
        assert!(!["melior", "mlir", "llvm", "tblgen"].iter().any(|word| name.contains(word)));
    }
}
