//! Text and arrays in, arrays out.

use ndarray::{Array2, Ix1, Ix2, arr0, array};
use tl::dsl::{Index, ProgramBuilder, Tensor};
use tl::{CompileOptions, Eager, Engine, Error, Semiring, Value};

use crate::engines;

#[test]
fn a_text_takes_its_options_and_names_the_values_of_its_results() {
    let text =
        r#"Road("b", "c") = 2. Road("a", "b") = 5. Trip(x, y) <- Road(x, y). Trip(x, z) <- Trip(x, y), Road(y, z)."#;
    let mut options = CompileOptions::default();
    options.program.semiring = Some(Semiring::MinPlus);
    options.program.queries.push(r#"Trip("a", y)"#.into());
    for engine in engines() {
        let trips = engine.compile_program(text, &[], &options).unwrap();
        assert_eq!(trips.call().run().unwrap().array("Trip").ok(), Some(array![f32::INFINITY, 5.0, 7.0]));
        assert_eq!(trips.domains("Trip").unwrap()[0].value(2), Value::from_text("c"));
    }
}

#[test]
fn mistakes_in_a_text_and_in_its_run_are_typed() {
    let (engine, options) = (Engine::interpreter(), CompileOptions::default());
    let compile = |shapes| engine.compile_program("Y[i] = Y[i] + X[i].", shapes, &options);
    assert!(matches!(compile(&[]), Err(Error::Text(error)) if error.missing_input() == Some("X")));
    assert!(matches!(compile(&[("X", &[2, 2])]), Err(Error::Text(_))));
    assert!(matches!(compile(&[("X", &[1]), ("Z", &[1])]), Err(Error::Text(_))));
    assert!(matches!(compile(&[("X", &[1])]).unwrap().run([&array![1f32]]), Err(Error::Check(_))));
}

#[test]
fn a_program_is_compiled_once_for_each_shape_and_type() {
    let eager = Eager::new(Engine::interpreter());
    let (i, [x, y]) = (Index("i"), ["X", "Y"].map(Tensor));
    let times = |factor| ProgramBuilder::new([y.at(i).is(x.at(i) * factor)]);
    let run = |factor, x: tl::Argument| eager.clone().with("X", x).run(&times(factor)).unwrap().take("Y").unwrap();
    let doubled = run(2, (&array![1, 2]).into());
    assert_eq!(run(2, doubled.into()).to_ndarray().ok(), Some(array![4, 8]));
    assert_eq!(eager.compilations(), 1);
    assert_eq!(run(3, (&array![1, 2]).into()).to_ndarray().ok(), Some(array![3, 6]));
    assert_eq!(run(2, (&array![1]).into()).to_ndarray().ok(), Some(array![2]));
    assert_eq!(run(2, (&array![0.1]).into()).to_ndarray().ok(), Some(array![0.2f64]));
    assert_eq!(eager.compilations(), 4);
}

#[test]
fn an_eager_run_takes_masks_index_arrays_and_inputs_that_it_does_not_need() {
    let eager = Eager::new(Engine::interpreter());
    let (x, from, kept) = (array![0.5, 1.5, 2.5], array![2i64, 0], array![true, false]);
    let given = eager.with("X", &x).with("From", &from).with("Kept", &kept).with("Other", &x);
    let outputs = given.run("Y[e] = X[From[e]] Kept(e).  Z = Other[i].  Y?").unwrap();
    assert_eq!(outputs.array::<f64, Ix1>("Y").unwrap(), array![2.5, 0.0]);
    assert!(matches!(eager.with("X", &x).run("@type f32. Y = X[i]."), Err(Error::WrongType { .. })));
}

#[test]
fn einsum_is_the_sum_of_products_in_each_semiring() {
    let (a, b) = (array![[1.0, 0.5, 3.0], [0.0, 2.0, 4.0]], array![[2.0, 1.0], [0.25, 5.0], [1.0, 0.0]]);
    type Operation = fn(f64, f64) -> f64;
    let (plus, times): (Operation, Operation) = (|x, y| x + y, |x, y| x * y);
    for engine in engines() {
        let eager = Eager::new(engine);
        for (semiring, add, multiply) in [
            (Semiring::Counting, plus, times),
            (Semiring::MinPlus, f64::min, plus),
            (Semiring::MaxPlus, f64::max, plus),
            (Semiring::MaxProduct, f64::max, times),
            (Semiring::MaxMin, f64::max, f64::min),
            (Semiring::Log, |x, y| (x.exp() + y.exp()).ln(), plus),
        ] {
            let cell = |(k, i)| (0..3).map(|j| multiply(a[[i, j]], b[[j, k]])).reduce(add).unwrap();
            let found = eager.einsum_in(semiring, "ij,jk->ki", &[&a, &b]).unwrap().to_ndarray::<f64, Ix2>().unwrap();
            crate::assert_close(&found, &Array2::from_shape_fn([2, 2], cell), 1e-12);
        }
        let edge = array![[false, true], [false, false]];
        let both = eager.einsum_in(Semiring::Boolean, "ij,kj->ik", &[&edge, &edge]).unwrap();
        assert_eq!(both.to_ndarray().ok(), Some(array![[true, false], [false, false]]));
    }
}

#[test]
fn einsum_reads_numpys_notation_and_refuses_the_rest() {
    let eager = Eager::new(Engine::interpreter());
    let m = array![[1, 2], [3, 4]];
    assert_eq!(eager.einsum("ii", &[&m]).unwrap().to_ndarray().ok(), Some(arr0(5)));
    assert_eq!(eager.einsum("ji", &[&m]).unwrap().to_ndarray().ok(), Some(array![[1, 3], [2, 4]]));
    assert_eq!(eager.einsum("i i, -> i", &[&m, &arr0(-2)]).unwrap().to_ndarray().ok(), Some(array![-2, -8]));
    for indices in ["ij,jk", "i...", "ij->i->j", "i", "ij->k"] {
        assert!(matches!(eager.einsum(indices, &[&m]), Err(Error::Mismatch(_) | Error::Text(_))), "{indices}");
    }
    assert!(matches!(eager.einsum("ij,j", &[&m, &array![1]]), Err(Error::Text(_))));
}

#[test]
fn the_options_of_a_program_leave_einsum_and_the_helpers_alone() {
    let mut options = CompileOptions::default();
    options.program.semiring = Some(Semiring::MaxPlus);
    options.program.sizes.push(("n".into(), 5));
    let (eager, m) = (Eager::with_options(Engine::interpreter(), options), array![[1.0, 2.0], [3.0, 4.0]]);
    let least = eager.einsum_in(Semiring::MinPlus, "ij,jk->ik", &[&m, &m]).unwrap();
    assert_eq!(least.to_ndarray().ok(), Some(array![[2.0, 3.0], [4.0, 5.0]]));
    assert_eq!(tl::helpers::Embedding::random(&eager, 2, 3, 1).unwrap().vectors().dim(), (2, 3));
    let greatest = eager.with("M", &m).run("P(i, k) <- M(i, j), M(j, k). V[n] = 1. P? V?").unwrap();
    assert_eq!(greatest.array("P").ok(), Some(array![[5.0, 6.0], [7.0, 8.0]]));
}

#[test]
fn masks_are_counted_exactly() {
    let (eager, all) = (Eager::new(Engine::pjrt(None).unwrap()), Array2::from_elem((257, 257), true));
    for count in [eager.einsum("ij,jk->", &[&all, &all]), eager.einsum_in(Semiring::Counting, "ij,jk->", &[&all, &all])]
    {
        assert_eq!(count.unwrap().to_ndarray().ok(), Some(arr0(f64::from(257 * 257 * 257))));
    }
}

#[test]
fn an_input_that_no_result_needs_may_still_be_given() {
    let (engine, x) = (Engine::interpreter(), array![1f32, 2.0]);
    let sum = engine.compile_program("Y = X[i]. Z = B[i]. Y?", &[("X", &[2]), ("B", &[2])], &Default::default());
    let sum = sum.unwrap();
    assert_eq!(sum.call().with("X", &x).with("B", &x).run().unwrap().array("Y").ok(), Some(arr0(3f32)));
    assert!(matches!(sum.call().with("X", &x).with("C", &x).run(), Err(Error::UnknownName { .. })));
}
