//! Rows of text, as people save them.

use std::io::Write;

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Folder, Ran, identity};

const COPY: &str = "Copy(x, y) <- Edge(x, y).";

fn copy(file: &str, contents: impl AsRef<[u8]>, options: &str) -> Ran {
    let folder = Folder::new().with("p.tl", COPY).with(file, contents);
    folder.tl(&format!("run p.tl -i Edge={file} --engine interpreter {options}"))
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_spelling_gives_the_same_facts() {
    let utf16 = "\u{feff}1\t2\r\n2\t30\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spellings: [(&str, Vec<u8>); 16] = [
        ("e.tsv", "1\t2\n2\t30".into()),
        ("e.tsv", "\u{feff}1\t2\r\n2\t30\r\n".into()),
        ("e.tsv", "1\t2\r2\t30\r".into()),
        ("e.tsv", "# Nodes: 3, \"small\n#From\tTo\n% more\n\n1\t2\n \n#7\t8\n2\t30\n\n".into()),
        ("e.tsv", utf16),
        ("e.tsv", "1,2\n2,30\n".into()),
        ("e.txt", "  1   2 \n  2  30\n".into()),
        ("e.csv", "1, 2\n2 , 30\n".into()),
        ("e.csv", "\"1\", \"2\" \n\"2\",30\n".into()),
        ("e.csv", "1,2,,\n,,,\n2,30,,\n".into()),
        ("E.CSV", "1;2\n2;30\n".into()),
        ("e.facts", "1\t2\r\n\r\n2\t30".into()),
        ("e.tsv.gz", gzip("1\t2\n2\t30\n")),
        ("e.csv", gzip("1,2\n2,30\n")),
        ("e.csv.gz", [gzip("1,2\n"), gzip("2,30\n")].concat()),
        ("e.facts.gz", gzip("\u{feff}1\t2\n2\t30\n")),
    ];
    for (file, contents) in spellings {
        assert_eq!(copy(file, &contents, "").quiet(), "# Copy\n1\t2\n2\t30\n", "{}", contents.escape_ascii());
    }
}

#[test]
fn in_a_facts_file_only_tabs_are_special() {
    let shown = copy("e.facts", "#a, b\t\"c\n\"c\t d\n", "").quiet();
    assert_eq!(shown, "# Copy\n\"\"\"c\"\t\" d\"\n\"#a, b\"\t\"\"\"c\"\n");
}

#[test]
fn a_facts_file_has_no_header_unasked_and_may_have_empty_fields() {
    let ran = copy("e.facts", "from\tto\n1\t\n", "");
    assert_eq!(ran.stdout, "# Copy\n1\t\"\"\nfrom\tto\n");
    assert!(ran.stderr.contains("`from, to` is read as a fact"), "{}", ran.stderr);
}

#[test]
fn a_header_is_never_silently_a_fact() {
    let above_numbers = copy("e.csv", "left,right\n1,2\n", "");
    assert_eq!(above_numbers.stdout, "# Copy\n1\t2\n");
    assert_snapshot!(above_numbers.stderr, @"warning: e.csv:1: `left, right` is skipped as a header; `--header Edge` or `--no-header Edge` settles it");

    let above_names = "Parent ID,child\nAda,Byron\n";
    assert_snapshot!(copy("e.csv", above_names, "").refused(), @"error: e.csv:1: `Parent ID, child` may be a header or a fact; `--header Edge` or `--no-header Edge` settles it");
    assert_eq!(copy("e.csv", above_names, "--header Edge").quiet(), "# Copy\nAda\tByron\n");
    assert_eq!(copy("e.csv", above_names, "--no-header Edge --count").quiet(), "Copy\t2\n");

    let unknown = copy("e.csv", "Ada,tea\nByron,wine\n", "--count");
    assert_eq!(unknown.stdout, "Copy\t2\n");
    assert_snapshot!(unknown.stderr, @"warning: e.csv:1: `Ada, tea` is read as a fact; `--header Edge` or `--no-header Edge` settles it");
}

#[test]
fn a_word_that_occurs_again_does_not_hide_a_header() {
    for rows in ["source,target\nweb,app\napp,target\n", "source,target\na,b\nsource,target\nb,c\n"] {
        assert!(copy("e.csv", rows, "").refused().contains("may be a header or a fact"), "{rows}");
    }
    assert!(copy("e.csv", "a,b,km\nb,c,3\n", "--semiring min-plus").refused().contains("`--header Edge`"));
    for rows in ["name,type\nage,int\nname,string\n", "0,1\nann,bob\nbob,cy\n", "country,2020\nNO,5\nSE,10\n"] {
        assert!(copy("e.csv", rows, "").stderr.contains("is read as a fact; `--header Edge`"), "{rows}");
    }
    assert!(copy("e.csv", "a,b,2020\nc,d,5\n", "--semiring counting").stderr.contains("is read as a fact"));
    copy("e.csv", "a,b,20\nc,d,5\n", "--semiring counting").quiet();
    let folder =
        Folder::new().with("p.tl", "Both(x) <- Has(x, y), Is(x, z).").with("Is.csv", "flu,disease\ncold,disease\n");
    let ran =
        folder.with("Has.csv", "disease,symptom\nflu,fever\ncold,cough\n").tl("run p.tl -F . --engine interpreter");
    assert!(ran.stderr.contains("`disease, symptom` is read as a fact"), "{}", ran.stderr);
}

#[test]
fn the_first_row_and_its_repeats_are_all_headers_or_all_facts() {
    let joined = copy("e.csv", "u,v\n1,2\nu,v\n2,30\n", "--header Edge");
    assert_eq!(joined.stdout, "# Copy\n1\t2\n2\t30\n");
    assert_snapshot!(joined.stderr, @"warning: e.csv:3: the header stands here again, and is skipped again");
    assert_eq!(copy("e.csv", "a,b\nb,c\na,b\n", "--semiring counting").quiet(), "# Copy\na\tb\t2\nb\tc\t1\n");
    for rows in ["id,2020\n1,2\nid,2020\n2,30\n", "\u{feff}\"u\",v\r\n1,2\r\n\u{feff}\"u\",v\r\n2,30\r\n"] {
        let ran = copy("e.csv", rows, "--header Edge");
        assert_eq!((&ran.stdout, &ran.stderr), (&joined.stdout, &joined.stderr), "{rows}");
    }
    assert_eq!(copy("e.csv", "\u{feff}1,2\n\u{feff}2,30\n", "").quiet(), joined.stdout);
}

#[test]
fn a_row_that_repeats_a_header_of_numbers_is_a_fact() {
    let ran = copy("e.csv", "0,1\n1,2\n0,1\n", "--header Edge");
    assert_eq!(ran.stdout, "# Copy\n0\t1\n1\t2\n");
    assert_snapshot!(ran.stderr, @"warning: e.csv:3: this row is the same as the header, and is read as a fact; `--skip-lines Edge=1` in place of `--header` settles it");
    assert_eq!(copy("e.csv", "0,1\n1,2\n0,1\n", "--skip-lines Edge=1").quiet(), ran.stdout);
}

#[test]
fn a_fact_is_not_silently_a_header_or_a_comment() {
    let ran = copy("e.csv", "# src,dst\n1,2\n2,3\n", "--header Edge");
    assert_snapshot!(ran.stderr, @"warning: e.csv:2: `1, 2` is skipped as the header; if a comment above is that, leave out `--header Edge`");
    assert_eq!(copy("e.csv", "a;b;0,5\nc;d;1,5\n", "--semiring min-plus --count").stdout, "Copy\t2\n");
    for row in ["#go,\"x,y\"", "#_x,b", "#,hash", "%,pct"] {
        assert!(
            copy("e.csv", format!("a,b\n{row}\nb,a\n"), "").refused().contains("may be a comment or a row"),
            "{row}"
        );
    }
    assert_eq!(copy("e.csv", "## Edges, by year\n%% from, to\na,b\nb,a\n", "--count").quiet(), "Copy\t2\n");
    assert!(copy("e.csv", "#src,dst\na,b\nb,a\n", "").refused().contains("`--skip-lines Edge=1`"));
    assert!(copy("e.csv", "1|2\n", "").refused().contains("`--separator Edge=CHAR`"));
}

#[test]
fn a_title_is_skipped_where_it_cannot_be_a_fact() {
    let titles = ["Exported on Monday, 3 May 2021\n\n", "Roads\t\t\nof Norway\n", "Roads\tof Norway\nfrom\tto\n"];
    for title in titles {
        let ran = copy("e.tsv", format!("{title}1\t2\n2\t30\n"), "");
        assert_eq!(ran.stdout, "# Copy\n1\t2\n2\t30\n", "{title}");
        assert!(ran.stderr.contains("is skipped as a title; `--skip-lines Edge="), "{}", ran.stderr);
    }
    let names = "Family\n\nAda,Byron\nByron,Clara\n";
    assert_snapshot!(copy("e.csv", names, "").refused(), @"error: e.csv:1: the row has 1 column, but 'Edge' has 2; if it is a title, `--skip-lines Edge=2` passes over it");
    assert_eq!(copy("e.csv", names, "--skip-lines Edge=2 --count").quiet(), "Copy\t2\n");
    // The short row may be the header that is meant, so no fact is skipped in its place.
    assert!(copy("e.csv", names, "--header Edge").refused().contains("`--skip-lines Edge=2`"));
    assert_eq!(copy("e.csv", "Family\nparent,child\nAda,Byron\n", "--header Edge").stdout, "# Copy\nAda\tByron\n");
    assert_snapshot!(copy("e.csv", "30\n1,2\n2,30\n", "").refused(), @"error: e.csv:1: the row has 1 column, but 'Edge' has 2; if it is a title, `--skip-lines Edge=1` passes over it");
}

#[test]
fn commas_may_be_data_between_semicolons() {
    assert_eq!(copy("e.csv", "1;2;0,5\n2;3;1,25\n", "--semiring min-plus").quiet(), "# Copy\n1\t2\t0.5\n2\t3\t1.25\n");
    assert_eq!(copy("e.csv", "Doe, J;Roe, K\nRoe, K;Poe, E\n", "").quiet(), "# Copy\nDoe, J\tRoe, K\nRoe, K\tPoe, E\n");
    assert_eq!(copy("e.csv", "1,\t2\n", "").quiet(), "# Copy\n1\t2\n");

    let either = "a,b;c\n";
    assert_snapshot!(copy("e.csv", either, "").refused(), @"error: e.csv: the rows could be separated by `,` or by `;`; `--separator Edge=,` or `--separator 'Edge=;'` settles it");
    assert_eq!(copy("e.csv", either, "--separator Edge=; --no-header Edge").quiet(), "# Copy\na,b\tc\n");
    assert_eq!(copy("e.csv", "1|2\n", "--separator Edge=|").quiet(), "# Copy\n1\t2\n");
    assert_snapshot!(copy("e.tsv", "1\t2\t1,234\n", "--semiring min-plus").refused(), @r#"error: e.tsv:1: 'Edge' takes numbers of type f32, not "1,234"; write decimals with a point, and no marks of thousands"#);
}

#[test]
fn columns_can_be_chosen() {
    let indexed = ",from,to,year\n0,5,6,1999\n1,6,7,\n";
    assert_eq!(copy("e.csv", indexed, "--columns Edge=3,2 --header Edge").quiet(), "# Copy\n6\t5\n7\t6\n");
    assert_snapshot!(copy("e.csv", indexed, "--columns Edge=2,4").refused(), @"error: e.csv:3: the row has no column 4");
}

#[test]
fn a_first_row_whose_names_occur_again_is_a_fact() {
    assert_eq!(copy("e.csv", "Ada,Byron\nByron,Clara\n", "--count").quiet(), "Copy\t2\n");
    let folder = Folder::new().with("p.tl", "Old(x) <- Person(x), Parent(x, y).").with("Person.csv", "Ada\nNew York\n");
    assert_eq!(folder.with("Parent.csv", "Ada,Byron\nByron,Clara\n").tl("run p.tl -F .").quiet(), "# Old\nAda\n");
}

#[test]
fn a_name_that_may_be_meant_as_an_integer_is_pointed_out() {
    let ran = copy("e.csv", "1,2.0\n3,4.0\nn/a,6.0\n", "--count");
    assert_eq!(ran.stdout, "Copy\t3\n");
    assert_snapshot!(ran.stderr, @r#"
    warning: e.csv:3: "n/a" in column 1 is read as a name, not as an integer
    warning: e.csv:1: "2.0" in column 2 is read as a name, not as an integer; `--integers Edge` reads it as one
    "#);
    let floats = "1.000000000000000000e+00 3.000000000000000000e+01\n001 -2.0\n";
    assert_eq!(copy("e.txt", floats, "--integers Edge").quiet(), "# Copy\n1\t-2\n1\t30\n");
    assert_snapshot!(copy("e.csv", "1,2\n1,1e17\n", "--integers Edge").refused(), @r#"error: e.csv:2: "1e17" is not an integer of 64 bits"#);
}

#[test]
fn a_bad_row_is_refused_at_its_line() {
    let refusal = |contents: &[u8], options| copy("e.csv", contents, options).refused();
    assert_snapshot!(refusal(b"# edges\r\n1,2\r\n\r\n\"a\r\nb\",3\r\n4\r\n", ""), @"error: e.csv:6: the row has 1 column, but 'Edge' has 2");
    assert_snapshot!(refusal(b"1,2,0.5\n", ""), @"error: e.csv:1: the row has 3 columns, but 'Edge' has 2; to take some of them, name them as in `--columns Edge=1,2`");
    assert_snapshot!(refusal(b"1,2\n,3\n", ""), @r#"error: e.csv:2: column 1 is empty; write "" for an empty name"#);
    assert_snapshot!(refusal(b"1,2\n3,\"4\n5,6\n", ""), @"error: e.csv:2: a quote is never closed");
    assert_snapshot!(refusal(b"1,2\n\"Weird\" Al,3\n", ""), @"error: e.csv:2: text follows a closing quote; quote the whole field, and double the quotes within it");
    assert_snapshot!(refusal(b"1,2\n\"a\" or \"b\",3\n", ""), @"error: e.csv:2: text follows a closing quote; quote the whole field, and double the quotes within it");
    assert_snapshot!(refusal(b"1,2\nZo\xEB,3\n", ""), @"error: e.csv:2: this is not UTF-8 text; save the file as UTF-8");
    assert_snapshot!(refusal(b"rust,go\n#mlir,rust\n", ""), @"error: e.csv:2: this may be a comment or a row; put a space after the mark, or quote the first name");
    assert_snapshot!(refusal(b"1,2,0.5\n2,3,\x1b[2J\n", "--semiring min-plus"), @r#"error: e.csv:2: 'Edge' takes numbers of type f32, not "\u{1b}[2J""#);
    assert_snapshot!(refusal(b"1,2,0.5\n2,3\n", "--semiring min-plus"), @"error: e.csv:2: the row has 2 columns, but others have 3");
    assert_snapshot!(refusal(&vec![b'x'; 2 << 20], ""), @"error: e.csv:1: the line is longer than 1 MiB");
    assert_snapshot!(copy("e.csv.gz", &gzip("1,2\n2,3\n")[..20], "").refused(), @"error: e.csv.gz: unexpected end of file");
}

#[test]
fn a_fact_outside_a_positional_domain_is_named() {
    assert_snapshot!(copy("e.csv", "0,1\n1,3\n", "--size x=3 --size y=3").refused(), @"error: e.csv:2: the fact Edge(1, 3) is out of range: column 2 is an axis of 3 positions, counted from 0");
    assert_snapshot!(copy("e.csv", "0,1\n-1,2\n", "--size x=3 --size y=3").refused(), @"error: e.csv:2: the fact Edge(-1, 2) is out of range: column 1 is an axis of 3 positions, counted from 0");
}

#[test]
fn a_modules_tensor_of_numbers_needs_each_cell_once() {
    let run = |rows| Folder::new().with("p.mlir", identity("2xi8")).with("X.tsv", rows).tl("run p.mlir -F .");
    assert_eq!(run("1\t-5\n0\t7\n").quiet(), "# Y\n0\t7\n1\t-5\n");
    assert_snapshot!(run("1\t-5\n1\t7\n").refused(), @"error: ./X.tsv: 'X' is an array of i8 with shape [2], which needs one row for each cell: its position and its value");
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_name_survives_the_way_out_and_back_in(
        facts in prop::collection::btree_set(["[a7é語 \t\r\n\",;#%]{0,4}"; 2], 1..40),
    ) {
        let quoted = |name: &String| format!("\"{}\"", name.replace('"', "\"\""));
        let rows: String = facts.iter().map(|[from, to]| format!("{},{}\n", quoted(from), quoted(to))).collect();
        let program = "Copy(x, y) <- Edge(x, y). Both(x, y) <- Edge(x, y), Again(x, y).";
        let folder = Folder::new().with("p.tl", program).with("Edge.csv", rows);
        for again in ["Edge.csv -D out", "out/Copy.tsv"] {
            let ran = folder.tl(&format!("run p.tl -F . --count --no-header Edge,Again --engine interpreter -i Again={again}"));
            prop_assert_eq!(ran.stdout, format!("Copy\t{0}\nBoth\t{0}\n", facts.len()), "{}", ran.stderr);
        }
    }
}
