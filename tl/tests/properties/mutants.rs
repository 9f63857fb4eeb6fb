//! Damaged IR is refused with an error, or else can be printed, run and lowered. Nothing crashes.

use itertools::Itertools;
use melior::Context;
use tl_dialect::{Function, Literal, Op, Side};

use crate::dice::{Dice, Verdict, for_all};

const EVERY_OP: &str = include_str!("../../../lit-tests/syntax/ops.mlir");
const PIECES: [&str; 16] = [
    "",
    "0",
    "1",
    "-1",
    "33",
    "\"\"",
    "[]",
    "unit",
    "@gf2",
    "%0",
    "%arg0",
    "max",
    "i1",
    "tensor<0xi1>",
    "tensor<f32>",
    "tensor<?xf32>",
];

/// For each function, a module that has it as `@main`, in custom and in generic form.
fn originals(context: &Context) -> Vec<String> {
    let count = EVERY_OP.matches("func.func").count();
    let forms = (0..count).flat_map(|which| {
        let module = tl_dialect::parse(context, EVERY_OP.as_bytes(), "ops.mlir").unwrap();
        let mut functions = Op::of_module(&module).descendants().into_iter().filter_map(Function::of).collect_vec();
        let main = functions.remove(which);
        functions.into_iter().for_each(|other| other.op().erase());
        let results = main.body().ops().into_iter().flat_map(Op::results).collect_vec();
        main.op().set_attribute("sym_name", "main");
        if !results.is_empty() {
            main.body().terminator().unwrap().set_operands(&results);
            main.update_type();
        }
        let flags = melior::ir::operation::OperationPrintingFlags::new().print_generic_operation_form();
        let generic = melior::ir::operation::OperationLike::to_string_with_flags(&module.as_operation(), flags);
        [tl_dialect::to_text(&module, false), generic.unwrap()]
    });
    forms.collect()
}

fn mutate(text: &str, dice: &mut Dice) -> String {
    let in_word = |letter: &char| letter.is_alphanumeric() || "_%@\".".contains(*letter);
    let letters = text.chars().collect_vec();
    let mut tokens = letters.chunk_by(|a, b| in_word(a) && in_word(b)).map(String::from_iter).collect_vec();
    let words = tokens.iter().positions(|token| token.chars().all(|letter| in_word(&letter))).collect_vec();
    let (place, other) = (dice.pick(&words), dice.pick(&words));
    // A word of the same kind is the likeliest to get past the parser.
    let is_alike = |&own: &usize| tokens[own].chars().next().map(kind) == tokens[place].chars().next().map(kind);
    match dice.below(8) {
        0..4 => tokens[place] = tokens[dice.pick_any(words.iter().copied().filter(is_alike)).unwrap()].clone(),
        4 => tokens[place] = dice.pick(&PIECES).into(),
        5 => tokens[place] = format!("{}, {}", tokens[place], tokens[other]),
        6 => _ = tokens.drain(place..(place + dice.within(1..=12)).min(tokens.len())),
        _ => {
            return text
                .replace(&tokens[place], &tokens[dice.pick_any(words.iter().copied().filter(is_alike)).unwrap()]);
        }
    }
    tokens.concat()
}

fn kind(first: char) -> char {
    if first.is_numeric() {
        '0'
    } else if first.is_alphabetic() {
        'a'
    } else {
        first
    }
}

fn survives(context: &Context, text: &str) -> Verdict {
    // A panic in a verifier or a pass is caught, and reported as an internal error.
    let refusal = |errors: tl_dialect::Diagnostics| {
        if errors.0.is_empty() || errors.to_string().contains("internal error") {
            Err(errors.to_string())
        } else {
            Ok(())
        }
    };
    let mut module = match tl_dialect::parse(context, text.as_bytes(), "mutant.mlir") {
        Ok(module) => module,
        Err(errors) => return refusal(errors),
    };
    if text.contains(r#"sym_name = """#) {
        // MLIR's printer has no spelling for an empty symbol, in any dialect.
        return Ok(());
    }
    let printed = tl_dialect::to_text(&module, false);
    for form in [printed.clone().into_bytes(), tl_dialect::to_bytecode(&module)] {
        let again = tl_dialect::parse(context, &form, "again.mlir").map_err(|errors| errors.to_string())?;
        if tl_dialect::to_text(&again, false) != printed {
            return Err("it does not round-trip".into());
        }
    }
    if let Ok(ports) = Function::main(&module).and_then(|main| main.ports(Side::Arguments)) {
        let inputs = ports.into_iter().map(|port| Literal::splat(port.ty, -1)).collect_vec();
        tl_interpreter::run(&module, &inputs).map(drop).or_else(|error| refusal(error.0))?;
    }
    tl_passes::lower(context, &mut module, &Default::default()).map(drop).or_else(refusal)
}

#[test]
fn no_mutant_crashes() {
    let context = tl_dialect::context();
    let originals = originals(&context);
    for_all(4000, |dice| {
        let mutant = mutate(&dice.pick(&originals), dice);
        survives(&context, &mutant).map_err(|fault| format!("// {fault}\n{mutant}"))
    });
}
