//! The spec, the op descriptions, the verifiers and the lit tests agree with one another.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use itertools::Itertools;

/// A file of the repository, or all files in a folder of it.
fn text_of(path: impl AsRef<Path>) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    match fs::read_dir(&path) {
        Ok(entries) => entries.map(|entry| entry.unwrap().path()).sorted().map(text_of).collect(),
        Err(_) => fs::read_to_string(&path).unwrap(),
    }
}

/// The words, such as `join_c2`, that label a constraint.
fn labels<'a>(texts: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let words = texts.flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    words.filter(|word| word.rsplit_once("_c").is_some_and(|(_, number)| number.parse::<u8>().is_ok())).collect()
}

#[test]
fn each_constraint_is_defined_checked_and_broken() {
    let [spec, ods, sources, tests] = ["docs/spec.md", "dialect/ods", "dialect/src", "lit-tests/verify"].map(text_of);
    let bullets = spec.lines().chain(ods.lines()).filter_map(|line| line.trim().strip_prefix("- `")?.split_once("`:"));
    let defined = labels(bullets.map(|(label, _)| label));

    assert!(defined.contains("index_c2") && defined.contains("join_c2"));
    assert_eq!(labels(sources.lines()), defined, "the labels in the verifiers' messages");
    assert_eq!(labels(tests.lines().filter(|line| line.contains("expected-error"))), defined, "the labels in tests");
}

#[test]
fn each_op_is_in_the_round_trip_test() {
    let (ods, test) = (text_of("dialect/ods"), text_of("lit-tests/syntax/ops.mlir"));
    let mnemonics = ods.split("TL_Op<\"").skip(1).map(|rest| rest.split_once('"').unwrap().0).collect_vec();

    assert!(mnemonics.contains(&"join"));
    for mnemonic in mnemonics {
        assert!(test.contains(&format!(" tl.{mnemonic} ")), "tl.{mnemonic} is missing");
    }
}

#[test]
fn the_examples_in_the_descriptions_verify() {
    let ods = text_of("dialect/ods");
    let examples = ods.split("```mlir").skip(1).map(|rest| rest.split_once("```").unwrap().0.trim());
    let (definitions, bodies): (Vec<_>, Vec<_>) = examples.partition(|example| example.starts_with("tl."));
    let context = tl_dialect::context();

    assert!(!definitions.is_empty() && !bodies.is_empty());
    for body in bodies {
        let mut arguments: BTreeMap<_, _> = free_values(body).map(|name| (name, "none".to_owned())).collect();
        // An example does not declare what it uses, so the parser is asked for one type at a time.
        loop {
            let list = arguments.iter().map(|(name, ty)| format!("%{name}: {ty}")).join(", ");
            let source = format!("{}\nfunc.func @example({list}) {{\n{body}\nreturn\n}}", definitions.join("\n"));
            let Err(errors) = tl_dialect::parse(&context, source.as_bytes(), "example") else { break };
            match errors.0[0].message.split('\'').collect_vec()[..] {
                ["use of value ", name, _, ty, " vs ", "none", ..] => {
                    *arguments.get_mut(&name[1..]).unwrap() = ty.into()
                }
                _ => panic!("{errors}\n{source}"),
            }
        }
    }
}

/// The names of the values that some ops use but do not define.
fn free_values(ops: &str) -> impl Iterator<Item = &str> {
    fn names(text: &str) -> impl Iterator<Item = &str> {
        text.split('%').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next())
    }
    let declarations = ops.lines().map(|line| line.rsplit_once(" = ").map_or(line, |(left, _)| left));
    let declarations = declarations.filter(|part| part.contains("^bb") || ops.contains(&format!("{part} = ")));
    let defined: BTreeSet<_> = declarations.flat_map(names).collect();
    names(ops).filter(move |name| !defined.contains(name))
}
