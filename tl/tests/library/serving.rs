//! One executable, many runs.

use std::fmt::Debug;
use std::thread;

use half::{bf16, f16};
use ndarray::{Array1, Array2, Ix1, Ix2, array, s};
use num_complex::Complex;
use tl::{CellType, CompileOptions, Engine, Error, Executable};

use crate::{compile, engines};

const STEP: &str = r#"
func.func @main(%w: tensor<1024xf32> {tl.name = "W"}, %g: tensor<1024xf32> {tl.name = "G"})
    -> (tensor<1024xf32> {tl.name = "Next"}) {
  %next = tl.add real %w, %g : tensor<1024xf32>
  return %next : tensor<1024xf32>
}"#;

fn donating() -> CompileOptions {
    let mut options = CompileOptions::default();
    options.donated.push("W".into());
    options
}

fn all(cell: f32) -> Array1<f32> {
    Array1::from_elem(1024, cell)
}

fn identity(engine: &Engine, ty: &str, options: &CompileOptions) -> Executable {
    compile(engine, &format!("func.func @main(%x: {ty}) -> {ty} {{ return %x : {ty} }}"), options).unwrap()
}

#[test]
fn threads_share_an_executable_and_an_input() {
    for engine in engines() {
        let step = compile(&engine, STEP, &donating()).unwrap();
        let shared = step.upload("W", &all(0.5)).unwrap();
        let serve = |own: f32| {
            for _ in 0..20 {
                let outputs = step.call().with("G", &all(own)).with("W", &shared).run().unwrap();
                assert_eq!(outputs.array("Next").ok(), Some(all(own + 0.5)));
            }
        };
        thread::scope(|scope| (0..8u8).for_each(|own| drop(scope.spawn(move || serve(own.into())))));
    }
}

#[test]
fn a_result_is_donated_to_the_next_run() {
    for engine in engines() {
        let step = compile(&engine, STEP, &donating()).unwrap();
        let (mut weights, change) = (step.upload("W", &all(1.0)).unwrap(), step.upload("G", &all(2.0)).unwrap());
        for _ in 0..10 {
            weights = step.call().with("W", weights).with("G", &change).run().unwrap().take("Next").unwrap();
        }
        assert_eq!(weights.to_ndarray().ok(), Some(all(21.0)));
    }
}

#[test]
fn a_result_takes_the_memory_of_a_donated_input() {
    let engine = Engine::pjrt(None).unwrap();
    let bytes = |options| compile(&engine, STEP, &options).unwrap().device_bytes().unwrap();
    assert_eq!(bytes(CompileOptions::default()) - bytes(donating()), 4096);
}

#[test]
fn every_type_of_cell_goes_in_and_out_in_any_layout() {
    fn check<T: CellType + PartialEq + Debug>(engine: &Engine, [a, b]: [T; 2]) {
        let copy = identity(engine, &format!("tensor<2x3x{}>", T::ELEMENT), &CompileOptions::default());
        let (given, expected) = (array![[a, b], [b, b], [a, a]], array![[a, b, a], [b, b, a]]);
        let outputs = copy.run([&given.t()]).unwrap();
        assert_eq!(outputs.array::<T, Ix2>("result0").unwrap(), expected);
        let mut wide = Array2::<T>::default([2, 6]);
        outputs.get("result0").unwrap().read_into(&mut wide.slice_mut(s![.., ..;2])).unwrap();
        assert_eq!(wide.slice(s![.., ..;2]), expected);
    }
    for engine in engines() {
        check(&engine, [false, true]);
        check(&engine, [i8::MIN, 3]);
        check(&engine, [u64::MAX, 3]);
        check(&engine, [0.1, -2.5f64]);
        check(&engine, [f16::ONE, f16::MIN]);
        check(&engine, [bf16::ONE, bf16::MIN]);
        check(&engine, [Complex::new(1.0f32, 2.0), Complex::new(3.0, -4.0)]);
    }
}

#[test]
fn a_tensor_moves_between_forms_and_engines() {
    let relation = Array1::from_shape_fn(40, |at| at % 3 == 0);
    let mut value = tl::Argument::from(&relation);
    for engine in engines().iter().chain(&engines()) {
        for pack_signature in [true, false, true] {
            let mut options = CompileOptions::default();
            options.pack_signature = pack_signature;
            let result = identity(engine, "tensor<40xi1>", &options).run([value]).unwrap().take("result0").unwrap();
            assert_eq!(result.to_ndarray::<bool, Ix1>().unwrap(), relation);
            value = result.into();
        }
    }
}

#[test]
fn each_misfit_has_its_own_error() {
    let step = compile(&Engine::interpreter(), STEP, &donating()).unwrap();
    let zeros = all(0.0);
    let given = || step.call().with("W", &zeros);
    assert!(matches!(given().run(), Err(Error::MissingInput(name)) if name == "G"));
    assert_eq!(
        given().with("g", &zeros).run().unwrap_err().to_string(),
        "there is no input 'g'; the inputs are [W, G]"
    );
    assert_eq!(
        given().with("G", &array![1]).run().unwrap_err().to_string(),
        "'G' must be a tensor<1024xf32>, not a tensor<1xi32>"
    );
    let outputs = given().with("G", &zeros).run().unwrap();
    assert!(matches!(outputs.array::<f32, Ix2>("Next"), Err(Error::Conversion { rank: 2, .. })));
    assert!(matches!(outputs.array::<f64, Ix1>("Next"), Err(Error::Conversion { .. })));
    assert!(matches!(outputs.get("Next").unwrap().read_into(&mut array![0f32]), Err(Error::WrongType { .. })));
    let mut options = donating();
    options.donated.push("Next".into());
    assert!(matches!(compile(&Engine::interpreter(), STEP, &options), Err(Error::UnknownName { .. })));
}
