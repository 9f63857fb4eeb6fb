//! A program built in Rust is the program of its text.

use tl_dialect::Element;
use tl_frontend::dsl::{Declaration, Expr, Index, ProgramBuilder, Reducer, Relation, Statement, Tensor};
use tl_frontend::{Data, Options, Program, Semiring, Source};

const INDICES: [Index; 6] = [Index("i"), Index("j"), Index("k"), Index("t"), Index("dx"), Index("_")];

/// The IR, for inputs whose axes all have size 4, without the places that its messages name.
fn ir(program: Program) -> String {
    let inputs = program.inputs().iter().filter(|input| input.required);
    let inputs = inputs.map(|it| (it.name.clone(), Data::Array { shape: vec![4; it.rank], element: it.element }));
    let context = tl_dialect::context();
    let module =
        program.bind(inputs.collect()).unwrap_or_else(|error| panic!("{}", error.render(false))).emit(&context);
    tl_dialect::verify(&context, &module).unwrap();
    let without_place =
        |piece: &str| piece.trim_start_matches(|next: char| next == ':' || next.is_ascii_digit()).to_owned();
    tl_dialect::to_text(&module, false).split("<builder>").map(without_place).collect()
}

#[track_caller]
fn same(built: ProgramBuilder, text: &str) {
    let parsed = |text: &str| ir(Program::parse(Source::new("<builder>", text), &Options::default()).unwrap());
    let expected = parsed(text);
    assert_eq!(ir(built.build(&Options::default()).unwrap()), expected, "{built}");
    assert_eq!(parsed(&built.to_string()), expected, "{built}");
}

fn one(statement: Statement) -> ProgramBuilder {
    ProgramBuilder::new([statement])
}

#[test]
fn rules_build_the_ir_of_their_text() {
    let ([i, j, k, _, _, any], [edge, path, node, lone]) = (INDICES, ["Edge", "Path", "Node", "Lone"].map(Relation));
    let closure = ProgramBuilder::new([
        path.at((i, j)).is(edge.at((i, j))),
        path.at((i, k)).is(path.at((i, j)) & edge.at((j, k))),
    ]);
    let text = "Path(i, j) <- Edge(i, j).  Path(i, k) <- Path(i, j), Edge(j, k).";
    same(closure.clone(), text);
    same(closure.clone().query(path.at((0, j))), &format!("{text} Path(0, j)?"));
    same(
        closure.clone().declare(Declaration::Semiring(Semiring::MinPlus)).declare(Declaration::MaxIterations(9)),
        &format!("{text} @semiring min-plus. @max-iterations 9."),
    );
    same(
        closure.clone().declare_for(Declaration::Temperature(0.25), ["Path"]).declare(Declaration::Iterations(3)),
        &format!("{text} @temperature 0.25 for Path. @iterations 3."),
    );
    same(
        (closure
            .statement(lone.at(i).is((node.at(i) * node.at(j)) & !path.at((any, i)) & !edge.at((i, any)) & i.lt(j))))
        .declare_for(Declaration::Output, ["Lone"]),
        &format!("{text} Lone(i) <- Node(i), Node(j), not Path(_, i), not Edge(i, _), i < j. @output Lone."),
    );
    same(
        one(lone.at(i).is(node.at(j).given(edge.at((i, j)))).reduced_by(Reducer::Min)),
        "Lone(i) min= Node(j) where Edge(i, j).",
    );
    same(
        ProgramBuilder::new([edge.at(("a \"b\"", 7)).holds(), node.at(i).is(edge.at((i, 7)))]),
        r#"Edge("a \"b\"", 7).  Node(i) <- Edge(i, 7)."#,
    );
}

#[test]
fn equations_build_the_ir_of_their_text() {
    let ([i, j, k, t, dx, _], [y, x, w, b, from]) = (INDICES, ["Y", "X", "W", "B", "From"].map(Tensor));
    let (xi, xj, wij, edge) = (|| x.at(i), || x.at(j), || w.at((i, j)), || Relation("Edge").at((i, j)));
    for (body, text) in [
        ((wij() * xj() + b.at(i)).relu(), "relu(W[i, j] X[j] + B[i])"),
        (wij() * (w.at((j, k)) * x.at(k)).tanh(), "W[i, j] tanh(W[j, k] X[k])"),
        (wij() * (w.at((j, k)) * x.at(k)), "W[i, j] W[j, k] X[k]"),
        (wij() * (w.at((j, k)) * x.at(k)).grouped(), "W[i, j] (W[j, k] X[k])"),
        (xi().sigmoid().grouped(), "(sig(X[i]))"),
        (0.5 * xi() - (xi() - 2) * -b.at(i) - (1 + xi()), "0.5 X[i] - (X[i] - 2) * -B[i] - (1 + X[i])"),
        (xi() / (2 * b.at(i)) / xj().exp().fold(Reducer::Sum, [j]), "X[i] / (2 B[i]) / sum(j: exp(X[j]))"),
        (-(xi() - xj()).pow(2).pow(-0.5), "-((X[i] - X[j])^2)^-0.5"),
        (Expr::from(-2.0).pow(xi()) + xi().modulo(3), "(-2.0)^X[i] + mod(X[i], 3)"),
        (xi().max(0).min(b.at(i) + 1), "min(max(X[i], 0), B[i] + 1)"),
        (xi().gt(0) * i / i.size(), "(X[i] > 0) i / size(i)"),
        (
            wij().argmax(j) + wij().given(edge() & i.ne(j)).fold(Reducer::Mean, [j]),
            "argmax(j: W[i, j]) + avg(j: W[i, j] where Edge(i, j), i != j)",
        ),
        (xj().given(edge()).given(!Relation("Edge").at((j, i))), "X[j] where Edge(i, j), not Edge(j, i)"),
        (xi().softmax(i).given(i.ge(1)), "softmax(i: X[i]) where i >= 1"),
        (xi() + Expr::random_normal(7), "X[i] + random_normal(7)"),
        (Expr::concat(i, [x.at(j), b.at(k)]), "concat(i: X[j], B[k])"),
        (x.at(i - 1) + x.at(i + 3 - 1) + x.at(-1), "X[i-1] + X[i+2] + X[-1]"),
        (x.at(2 * i + dx - 1) * b.at(dx), "X[2*i+dx-1] B[dx]"),
        (x.at(i - dx) * b.at(dx), "X[i-dx] B[dx]"),
        (x.at(i / 2).into(), "X[i/2]"),
        (w.at((i.slice(1..3), 0)).into(), "W[i=1:3, 0]"),
        (x.at(from.at(i)).into(), "X[From[i]]"),
    ] {
        same(one(y.at(i).is(body)), &format!("Y[i] = {text}."));
    }
    same(one(y.at(i / 2).is(xi()).reduced_by(Reducer::Max)), "Y[i/2] max= X[i].");
    same(
        one(y.at((t, i)).is((wij() * y.at((t - 1, j)) + xi()).tanh()))
            .size(t, 5)
            .declare(Declaration::Type(Element::F64)),
        "Y[t, i] = tanh(W[i, j] Y[t-1, j] + X[i]). @size t = 5. @type f64.",
    );
    same(
        ProgramBuilder::new([y.at(i).is(xi()).initial(), y.at(i).is(wij() * y.at(j))])
            .declare(Declaration::Tolerance(1e-3)),
        "@initial Y[i] = X[i]. Y[i] = W[i, j] Y[j]. @tolerance 1e-3.",
    );
}

#[test]
fn a_mistake_points_into_the_text_of_the_program() {
    let ([i, j, ..], [y, x], node) = (INDICES, ["Y", "X"].map(Tensor), Relation("Node"));
    let deep = (0..100).fold(Expr::from(x.at(i)), |inner, _| inner.relu());
    for (statement, expected) in [
        (node.at(i).is(!node.at(j)), "2:6: the variable 'i' occurs in no positive atom"),
        (y.at(i).is(Tensor("X[i]. Z").at(i)), "2:8: a name is a letter or '_', and then letters, digits and '_'"),
        (y.at(i).is(x.at(i) * !node.at(i)), "2:15: '!' stands only in the body of a rule or in a guard"),
        (y.at(i).is(x.at(i).given(i.lt(1)) + 1), "2:9: a guard needs a statement, a function or a fold around it"),
        (y.at(i).is(x.at(i / 0)), "2:11: a stride must be at least 1"),
        (y.at(i).is(x.at(-2 * i)), "2:10: a stride must be at least 1"),
        (y.at(i).is(x.at(i + i32::MAX + 1)), "2:11: this offset is too large"),
        (y.at(i).is(x.at(i.slice(-1..2))), "2:11: a slice runs upwards, from 0 or more"),
        (y.at(i).is(x.at(node.at(i))), "2:10: a relation cannot be a subscript"),
        (y.at(i).is(x.at([i; 33])), "2:8: 'X' has 33 indices; the limit is 32"),
        (y.at(i).is(x.at(i).fold(Reducer::Sum, [])), "2:8: a fold must name an index"),
        (y.at(i).is(f64::NAN), "2:8: NaN is no number of the language"),
        (y.at(0).holds(), "2:1: only a relation has facts; give a tensor's cell a value"),
        (y.at(i).is(deep), "2:328: expressions nest more than 64 deep"),
    ] {
        let error = ProgramBuilder::new([node.at(0).holds(), statement]).build(&Options::default()).unwrap_err();
        assert_eq!(error.to_string(), format!("<builder>:{expected}"));
        assert!(error.render(false).contains("<builder>"));
    }
}
