//! Makes a failing case small, and ready to run.

use itertools::Itertools;
use melior::ir::Attribute;
use melior::ir::attribute::FlatSymbolRefAttribute;
use tl_dialect::{Builder, Function, Literal, OpKind, Side, Value};

use crate::agreement::Case;

/// For each op of `@main` in turn, the case that computes only its results.
pub fn slices<'c>(case: &Case<'c>) -> impl Iterator<Item = Case<'c>> {
    let count = Function::main(&case.module).unwrap().body().ops().len();
    (0..count - 1).map(|last| {
        let module = tl_dialect::clone_module(&case.module);
        let main = Function::main(&module).unwrap();
        let mut ops = main.body().ops();
        ops.drain(last + 1..).rev().for_each(|op| op.erase());
        let results = ops.pop().unwrap().results();
        ops.into_iter().rev().filter(|op| !op.is_used()).for_each(|op| op.erase());

        let flags = main.body().ops().into_iter().flat_map(|op| match OpKind::of(op) {
            Some(OpKind::Fixpoint(fixpoint)) => fixpoint.flags(),
            Some(OpKind::Closure(closure)) => vec![closure.settled()],
            Some(OpKind::Propagate(propagation)) => vec![propagation.settled()],
            _ => Vec::new(),
        });
        main.finish(&[], &named(results), &named(flags.collect()));
        Case { module, inputs: case.inputs.clone(), ..*case }
    })
}

/// The module as a file for `tl run`, with a `@main` that supplies the inputs.
pub fn to_file(case: &Case) -> String {
    let module = tl_dialect::clone_module(&case.module);
    let program = Function::main(&module).unwrap();
    program.op().set_attribute("sym_name", "program");
    let main = Function::create(&module, "main", program.op().location());
    let builder = Builder::at_end(main.body());
    let inputs = program.values(Side::Arguments).into_iter().zip(&case.inputs).map(|(argument, input)| {
        if argument.is_used() {
            builder.constant(input.clone())
        } else {
            builder.constant(Literal::splat(argument.ty(), 0))
        }
    });
    let inputs = inputs.collect_vec();
    let callee = Attribute::from(FlatSymbolRefAttribute::new(case.context, "program"));
    let types = program.values(Side::Results).into_iter().map(Value::ty).collect_vec();
    let call = builder.op("func.call").with("callee", &callee).operands(inputs).tensors(&types).insert();
    main.finish(&[], &named(call.results()), &[]);
    tl_dialect::to_text(&module, false)
}

fn named(values: Vec<Value>) -> Vec<(String, Value)> {
    values.into_iter().enumerate().map(|(which, value)| (format!("result{which}"), value)).collect()
}
