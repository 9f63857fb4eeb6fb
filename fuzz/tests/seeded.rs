//! Each target on mutants of its seeds, which are the same in each run.
//!
//! For others set `TL_TEST_SEED` to a number, and for more set `TL_TEST_SCALE` to a factor.

use std::path::Path;
use std::{env, fs, panic};

use fastrand::Rng;

const SCRAPS: &str = "0 1 -1 33 2147483647 4294967296 18446744073709551615 1e999 \" ( ) [ ] , . _ # % \t \n \r \0 é";

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// The files of these folders, each split where lit would split it.
fn seeds(folders: &[&str], extension: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let entries = folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.is_file() && path.to_string_lossy().ends_with(extension));
    paths.sort();
    let parts = |path| match String::from_utf8(fs::read(path).unwrap()) {
        Ok(text) if extension == ".mlir" => text.split("// -----").map(without_comments).collect(),
        Ok(text) => vec![text.into_bytes()],
        Err(binary) => vec![binary.into_bytes()],
    };
    paths.iter().flat_map(parts).collect()
}

fn without_comments(text: &str) -> Vec<u8> {
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("//")).collect::<String>().into()
}

fn mutate(seed: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut words: Vec<_> = seed.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).collect();
    let kind = |word: &[u8]| (word[0].is_ascii_digit(), word[0].is_ascii_uppercase(), word[0].is_ascii_lowercase());
    let Some(place) = random.choice(0..words.len()) else { return Vec::new() };
    let (word, byte) = (words[place], [random.u8(..)]);
    // A word of the same kind is the likeliest to get past a parser.
    let alike: Vec<_> = words.iter().copied().filter(|other| kind(other) == kind(word)).collect();
    let other = alike[random.usize(..alike.len())];
    let scraps: Vec<_> = SCRAPS.split(' ').collect();
    let scrap = scraps[random.usize(..scraps.len())].as_bytes();
    match random.u8(..8) {
        0..3 => words[place] = other,
        3 => words[place] = scrap,
        4 => words[place] = &byte,
        5 => _ = words.drain(place..(place + random.usize(1..12)).min(words.len())),
        6 => words.iter_mut().filter(|each| **each == word).for_each(|each| *each = scrap),
        _ => words.iter_mut().filter(|each| **each == word).for_each(|each| *each = other),
    }
    words.concat()
}

fn run(target: fn(&[u8]) -> bool, seeds: &[Vec<u8>], cases: u64) {
    let mut random = Rng::with_seed(setting("TL_TEST_SEED", 0));
    let cases = cases * setting("TL_TEST_SCALE", 1);
    let is_accepted = |_: &u64| {
        let mutant = mutate(&seeds[random.usize(..seeds.len())], &mut random);
        panic::catch_unwind(|| target(&mutant))
            .unwrap_or_else(|_| panic!("the input was b\"{}\"", mutant.escape_ascii()))
    };
    let accepted = (0..cases).filter(is_accepted).count() as u64;
    assert!((cases / 50..cases).contains(&accepted), "{accepted} of {cases} mutants were accepted, which tests little");
}

#[test]
fn programs() {
    run(tl_fuzz::program, &seeds(&["examples", "examples/graphalytics", "bench/programs"], ".tl"), 300);
}

#[test]
fn souffle_programs() {
    run(tl_fuzz::souffle, &seeds(&["fuzz/seeds/souffle"], ".dl"), 600);
}

#[test]
fn modules() {
    let folders = ["lit-tests/execute", "lit-tests/convert-tl-to-stablehlo"];
    run(tl_fuzz::module, &seeds(&folders, ".mlir"), 1000);
}

#[test]
fn data_files() {
    run(tl_fuzz::data, &seeds(&["fuzz/seeds/data"], ""), 600);
}

#[test]
fn artifacts() {
    run(tl_fuzz::artifact, &seeds(&["fuzz/seeds/artifact"], ""), 3000);
}
