//! Every function of a cell, in every element type, at ordinary and at awkward values.

use itertools::{Itertools, iproduct};
use tl_dialect::{Arithmetic, Comparison, Element, Literal, Nonlinearity, Scalar, TensorType};

use crate::agreement::Case;

const ULPS: f64 = 8.0;

const FLOATS: [f64; 21] = {
    const INF: f64 = f64::INFINITY;
    [
        0.0,
        1.0,
        -1.0,
        0.5,
        -0.5,
        1.5,
        2.5,
        -2.5,
        0.3,
        -0.9,
        1e-3,
        3.0,
        -4.2,
        7.0,
        20.0,
        -20.0,
        1000.0,
        -1000.0,
        INF,
        -INF,
        f64::NAN,
    ]
};

fn samples(element: Element) -> Vec<Scalar> {
    match element.range() {
        Some((least, greatest)) => {
            [0, 1, -1, 2, 3, -7, 100, 129, 70_000, least, greatest - 1, greatest].map(Scalar::Int).into()
        }
        None if element.is_complex() => [(1.0, 0.0), (0.5, -1.5), (-2.0, 0.25), (0.0, 1.0), (-0.75, -0.5)]
            .map(|(re, im)| Scalar::Complex(re, im))
            .into(),
        None => FLOATS.map(Scalar::Float).into(),
    }
}

/// Ops, each with its result's type, on `%a` and `%b`, which between them hold these pairs of cells.
fn check_ops(
    element: Element,
    pairs: &[(Scalar, Scalar)],
    ulps: f64,
    ops: impl IntoIterator<Item = (String, Element)>,
) {
    let ty = TensorType::new([pairs.len()], element);
    let (lines, types): (Vec<_>, Vec<_>) = (ops.into_iter().enumerate())
        .map(|(which, (op, result))| {
            let result = ty.with_element(result).to_string();
            (format!("%{which} = tl.{}", op.replace("$in", &ty.to_string()).replace("$out", &result)), result)
        })
        .unzip();
    let (results, types) = ((0..lines.len()).map(|which| format!("%{which}")).join(", "), types.join(", "));
    let text = format!(
        "func.func @main(%a: {ty}, %b: {ty}) -> ({types}) {{\n{}\nreturn {results} : {types}\n}}",
        lines.join("\n")
    );
    let (a, b): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let inputs = vec![Literal::new(ty.clone(), a), Literal::new(ty, b)];
    Case::parse(&tl_dialect::context(), &text, inputs, ulps)
        .and_then(|case| case.check())
        .unwrap_or_else(|fault| panic!("\n{fault}"));
}

fn singles(element: Element) -> Vec<(Scalar, Scalar)> {
    samples(element).into_iter().map(|cell| (cell, cell)).collect()
}

fn pairs(element: Element) -> Vec<(Scalar, Scalar)> {
    iproduct!(samples(element), samples(element)).collect()
}

#[test]
fn nonlinearities() {
    for element in Element::all() {
        let functions = Nonlinearity::all().filter(|function| function.accepts(element) && !function.normalises());
        check_ops(
            element,
            &singles(element),
            ULPS,
            functions.map(|own| (format!("nonlinearity {own} %a : $in"), element)),
        );
    }
}

#[test]
fn normalisations() {
    let lines: [&[f64]; 5] =
        [&[0.5, -1.0, 3.0], &[1000.0, 1000.0, 988.0], &[f64::NEG_INFINITY, 0.0, 1.0], &[1.0, f64::NAN], &[7.0]];
    for (element, line) in iproduct!(Element::all().filter(|element| element.is_float()), lines) {
        let functions = Nonlinearity::all().filter(|function| function.normalises());
        let cells = line.iter().map(|&cell| (cell.into(), cell.into())).collect_vec();
        check_ops(
            element,
            &cells,
            8.0 * ULPS,
            functions.map(|own| (format!("nonlinearity {own} %a along 0 : $in"), element)),
        );
    }
}

#[test]
fn arithmetic_and_comparisons() {
    for element in Element::all() {
        let is_defined = |operation: &Arithmetic| match operation {
            Arithmetic::Div | Arithmetic::Pow => element.precision().is_some(),
            Arithmetic::Mod if element.is_complex() => false,
            _ => element != Element::Bool,
        };
        let operations =
            Arithmetic::all().filter(is_defined).map(|own| (format!("arithmetic {own} %a, %b : $in"), element));
        let comparisons = Comparison::all().take(if element.is_complex() { 2 } else { 6 });
        let comparisons = comparisons.map(|own| (format!("compare {own} %a, %b : $in -> $out"), Element::Bool));
        check_ops(element, &pairs(element), ULPS, operations.chain(comparisons));
    }
}

#[test]
fn conversions() {
    for from in Element::all() {
        let mut cells = singles(from);
        cells.extend([3e9, -3e9, 1e19, 2e19].map(|huge| (huge.into(), huge.into())));
        check_ops(from, &cells, 0.0, Element::all().map(|to| ("convert %a : $in -> $out".to_owned(), to)));
    }
}

#[test]
fn random_numbers() {
    let floats =
        Element::all().filter(|element| element.is_float()).map(|own| TensorType::new([3, 33], own)).collect_vec();
    let ops = floats.iter().enumerate().map(|(which, ty)| format!("%{which} = tl.random %seed : tensor<ui64> -> {ty}"));
    let (ops, types) = (ops.collect_vec().join("\n"), floats.iter().join(", "));
    let text =
        format!("func.func @main(%seed: tensor<ui64>) -> ({types}) {{\n{ops}\nreturn %0, %1, %2, %3 : {types}\n}}");
    for seed in [0, 7, u64::MAX] {
        let seed = Literal::splat(TensorType::scalar(Element::U64), Scalar::Int(seed.into()));
        Case::parse(&tl_dialect::context(), &text, vec![seed], 0.0)
            .and_then(|case| case.check())
            .unwrap_or_else(|fault| panic!("\n{fault}"));
    }
}

/// A `tl.map` of one scalar op, given all of it but its type.
fn map(op: String, from: Element, to: Element) -> (String, Element) {
    let body = format!("^bb0(%x: {from}, %y: {from}):\n%z = {op} : {from}");
    let target = if op.ends_with("%x ") { format!(" to {to}") } else { String::new() };
    (format!("map %a, %b : $in, $in -> $out {{\n{body}{target}\ntl.yield %z : {to}\n}}"), to)
}

fn maps(template: &str, names: &str, from: Element, to: Element) -> Vec<(String, Element)> {
    names.split(' ').map(|name| map(template.replace('?', name), from, to)).collect()
}

#[test]
fn scalar_ops_on_floats() {
    for element in Element::all().filter(|element| element.is_float()) {
        let unary =
            "absf exp expm1 log log1p sqrt rsqrt sin cos tan asin acos atan sinh cosh tanh erf floor ceil roundeven";
        let predicates = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true";
        let ops = [
            maps("arith.? %x, %y", "addf subf mulf divf remf minimumf maximumf minnumf maxnumf", element, element),
            maps("arith.? %x", "negf", element, element),
            maps("math.? %x, %y", "powf atan2", element, element),
            maps("math.? %x", unary, element, element),
            maps("arith.cmpf ?, %x, %y", predicates, element, Element::Bool),
        ];
        check_ops(element, &pairs(element), ULPS, ops.concat());
    }
}

#[test]
fn scalar_ops_on_integers() {
    for element in Element::all().filter(|&element| element.is_signed() || element == Element::Bool) {
        let total = [
            maps("arith.? %x, %y", "addi subi muli minsi minui maxsi maxui andi ori xori", element, element),
            maps("math.? %x", "absi", element, element),
            maps("arith.cmpi ?, %x, %y", "eq ne slt sle sgt sge ult ule ugt uge", element, Element::Bool),
        ];
        check_ops(element, &pairs(element), 0.0, total.concat());

        let (shifts, divisions) =
            if element == Element::Bool { (0..=0, "divui remui") } else { (0..=7, "divui remui divsi remsi") };
        let with = |others: Vec<i64>| iproduct!(samples(element), others.into_iter().map(Scalar::from)).collect_vec();
        check_ops(element, &with(shifts.collect()), 0.0, maps("arith.? %x, %y", "shli shrsi shrui", element, element));
        check_ops(element, &with(vec![1, 3, -5]), 0.0, maps("arith.? %x, %y", divisions, element, element));
    }
}

#[test]
fn scalar_conversions() {
    let types = || Element::all().filter(|element| !element.is_unsigned() && !element.is_complex());
    let bits = |element: Element| if element == Element::Bool { 1 } else { 8 * element.bytes() };
    for from in types() {
        let names = |to: Element| match (from.is_float(), to.is_float(), bits(from).cmp(&bits(to))) {
            (true, false, _) if to != Element::Bool => Some("fptosi fptoui"),
            (false, true, _) => Some("sitofp uitofp"),
            (true, true, order) if order.is_ne() => Some(if order.is_lt() { "extf" } else { "truncf" }),
            (false, false, order) if order.is_ne() => Some(if order.is_lt() { "extsi extui" } else { "trunci" }),
            _ => None,
        };
        let in_range = [0.0, 0.9, 1.0, 2.5, 100.7].map(|cell| (cell.into(), cell.into())).into();
        let ops = types().filter_map(|to| Some(maps("arith.? %x ", names(to)?, from, to))).flatten();
        check_ops(from, &if from.is_float() { in_range } else { singles(from) }, 0.0, ops);
    }
}
