//! The helpers, against the same sums in plain `ndarray`.

use std::collections::HashMap;

use ndarray::{Array, Array1, Array2, Array3, Axis, arr0, array};
use tl::helpers::{Embedding, FactorGraph, Kernel, KernelMachine, Sample, Tucker};
use tl::{Eager, Engine, Error};

use crate::assert_close;

fn eager() -> Eager {
    Eager::new(Engine::pjrt(None).unwrap())
}

#[test]
fn embeddings_have_unit_rows_and_orthonormal_ones_are_so() {
    let eager = eager();
    let random = Embedding::random(&eager, 5, 400, 1).unwrap();
    let gram = random.vectors().dot(&random.vectors().t());
    assert_close(&gram.diag().to_owned(), &Array1::ones(5), 1e-5);
    assert_close(&gram, &Array2::eye(5), 0.25);
    assert_ne!(random.vectors(), Embedding::random(&eager, 5, 400, 2).unwrap().vectors());
    let set = array![true, false, false, true, false];
    assert_eq!(random.retrieve(&random.embed(&set).unwrap()).unwrap().mapv(|score| score > 0.5), set);

    for entities in [0, 1, 12] {
        let exact = Embedding::orthonormal(&eager, entities, 12, 1).unwrap();
        assert_close(&exact.vectors().dot(&exact.vectors().t()), &Array2::eye(entities), 1e-6);
    }
    assert!(matches!(Embedding::orthonormal(&eager, 3, 2, 1), Err(Error::Mismatch(_))));
}

#[test]
fn an_embedding_computes_its_formulas() {
    let (e, r) =
        (array![[1f32, 0.0], [0.5, 0.5], [0.0, -2.0]], array![[0f32, 1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 1.0, 0.0]]);
    let embedding = Embedding::new(&eager(), e.clone());
    let embedded = embedding.embed(&r).unwrap();
    assert_close(&embedded, &e.t().dot(&r).dot(&e), 1e-6);
    let scores = e.dot(&embedded).dot(&e.t());
    assert_close(&embedding.retrieve(&embedded).unwrap(), &scores, 1e-6);
    let kept = scores.mapv(|score| f32::from(score > 0.3));
    assert_close(&embedding.reembed(&embedded, 0.3).unwrap(), &e.t().dot(&kept).dot(&e), 1e-6);

    let weights = (e.dot(&e.t()) / 0.7).exp();
    let g = &weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1));
    assert_close(&embedding.analogize(&r, 0.7).unwrap(), &g.dot(&r).dot(&g.t()), 1e-6);
    assert_eq!(embedding.analogize(&r, 0.0).unwrap(), r);
    assert!(embedding.similarity(-1.0).is_err());
}

#[test]
fn a_tucker_core_that_shrinks_is_a_projection() {
    let tucker = Tucker::random(&eager(), &[(4, 2), (2, 2), (2, 3)], 5).unwrap();
    let tensor = Array3::from_shape_fn([4, 2, 2], |(i, j, k)| (i * i + 2 * j) as f32 - k as f32);
    let [a, b, c] = tucker.factors() else { panic!("there is a factor for each axis") };
    let cell = |(p, q, r)| tensor.indexed_iter().map(|((i, j, k), x)| x * a[[i, p]] * b[[j, q]] * c[[k, r]]).sum();
    let core = tucker.encode(&tensor).unwrap();
    assert_close(&core, &Array3::from_shape_fn([2, 2, 3], cell), 1e-4);
    assert_close(&tucker.encode(&tucker.decode(&core).unwrap()).unwrap(), &core, 1e-4);
}

/// The sprinkler network. The expected values are sums over its eight cases of wet grass.
#[test]
fn a_factor_graph_gives_the_known_posteriors() {
    let lawn = || -> tl::Result<_> {
        FactorGraph::new(&eager())
            .factor(&["cloudy"], array![0.5, 0.5])?
            .factor(&["cloudy", "sprinkler"], array![[0.5, 0.5], [0.9, 0.1]])?
            .factor(&["cloudy", "rain"], array![[0.8, 0.2], [0.2, 0.8]])?
            .factor(&["sprinkler", "rain", "wet grass"], array![[[1.0, 0.0], [0.1, 0.9]], [[0.1, 0.9], [0.01, 0.99]]])?
            .observe("wet grass", 1)
    };
    let lawn = lawn().unwrap();
    assert_close(&lawn.marginal(&[]).unwrap(), &arr0(0.6471).into_dyn(), 1e-12);
    assert_close(&lawn.probabilities(&["rain"]).unwrap(), &(array![0.1890, 0.4581] / 0.6471).into_dyn(), 1e-12);

    let halves = (0..).map(|seed| Sample::draw(1, 2, seed).unwrap());
    let [clear, cloudy] = [0, 1].map(|at| halves.clone().find(|sample| sample.positions() == [at]).unwrap());
    let estimate = |sample| lawn.sampled_marginal(&["rain"], "cloudy", sample).unwrap();
    assert_close(&estimate(&clear), &array![0.36, 0.189].into_dyn(), 1e-12);
    assert_close(&((estimate(&clear) + estimate(&cloudy)) / 2.0), &array![0.1890, 0.4581].into_dyn(), 1e-12);

    assert!(matches!(lawn.sampled_marginal(&["rain"], "rain", &clear), Err(Error::Mismatch(_))));
    assert!(matches!(lawn.marginal(&["snow"]), Err(Error::UnknownName { .. })));
    assert!(matches!(lawn.clone().observe("rain", 2), Err(Error::Mismatch(_))));
    assert!(matches!(lawn.clone().factor(&["rain"], array![1.0]), Err(Error::Mismatch(_))));
    assert!(matches!(lawn.clone().factor(&["rain"], array![-1.0, 2.0]), Err(Error::Mismatch(_))));
    assert!(matches!(lawn.observe("wet grass", 0).unwrap().probabilities(&["rain"]), Err(Error::Check(_))));
}

#[test]
fn chances_too_small_for_a_float_still_have_a_ratio() {
    let coin = FactorGraph::new(&tl::Eager::new(tl::Engine::interpreter())).factor(&["coin"], array![1.0, 3.0]);
    let unlikely = (0..4).fold(coin, |graph, _| graph?.factor(&["coin"], array![1e-200, 1e-200]));
    assert_close(&unlikely.unwrap().probabilities(&["coin"]).unwrap(), &array![0.25, 0.75].into_dyn(), 1e-9);
}

#[test]
fn a_ridge_fit_solves_its_system() {
    let (eager, count) = (eager(), 30);
    let x = Array2::from_shape_fn([count, 3], |(point, axis)| ((point * 7 + axis * axis * 3) as f64).sin());
    let y = Array1::from_shape_fn(count, |point| (point as f64).cos());
    let gaussian = |(a, b)| (-(&x.row(a) - &x.row(b)).pow2().sum() / 0.5f64).exp();
    for (kernel, gram) in [
        (Kernel::Gaussian { scale: 0.5 }, Array2::from_shape_fn([count; 2], gaussian)),
        (Kernel::Polynomial { degree: 3, offset: 0.5 }, (x.dot(&x.t()) + 0.5).powi(3)),
    ] {
        assert_close(&kernel.matrix(&eager, x.view(), x.view()).unwrap(), &gram, 1e-12);
        let machine = KernelMachine::fit(&eager, kernel, x.view(), y.view(), 0.01).unwrap();
        let a = machine.coefficients().to_owned();
        assert_close(&(gram.dot(&a) + 0.01 * &a), &y, 1e-9);
        let biased = KernelMachine::new(&eager, kernel, x.clone(), a.clone(), 2.0);
        assert_close(&biased.predict(x.view()).unwrap(), &(gram.dot(&a) + 2.0), 1e-9);
    }
    let linear = Kernel::Polynomial { degree: 1, offset: 0.0 };
    assert!(matches!(KernelMachine::fit(&eager, linear, x.view(), y.view(), 0.0), Err(Error::Check(_))));
}

#[test]
fn every_sample_is_as_likely_as_another() {
    let mut counts = HashMap::new();
    for seed in 0..10_000 {
        *counts.entry(Sample::draw(2, 5, seed).unwrap().positions().to_vec()).or_insert(0) += 1;
    }
    // Each of the 10 pairs is expected 1,000 times, with a standard deviation of 30.
    assert!(counts.len() == 10 && counts.values().all(|count| (850..1150).contains(count)), "{counts:?}");
    assert!(Sample::draw(0, 5, 1).is_err() && Sample::draw(6, 5, 1).is_err());
}

#[test]
fn a_sampled_sum_is_that_of_its_positions_scaled() {
    let (eager, sample) = (eager(), Sample::draw(3, 12, 9).unwrap());
    let m = Array::from_shape_fn([2, 12], |(i, j)| (100 * i + j * j) as f32).into_dyn();
    let expected = m.select(Axis(1), sample.positions()).sum_axis(Axis(1)) * 4.0;
    assert_eq!(sample.einsum(&eager, "ij->i", 'j', &[m.view()]).unwrap(), expected);
    assert!(matches!(sample.einsum(&eager, "ij->j", 'i', &[m.view()]), Err(Error::Mismatch(_))));
}
