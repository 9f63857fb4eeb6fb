//! Programs on the installed CPU plugin.

use std::sync::LazyLock;
use std::thread;

use tl_runtime::{Client, CompileOptions, ElementType, Error, Executable, OptionValue, Plugin};

static CLIENT: LazyLock<Client> = LazyLock::new(new_client);

fn new_client() -> Client {
    Client::new(&Plugin::find(None).unwrap()).unwrap()
}

fn compile(module: &str) -> Executable {
    CLIENT.compile(module.as_bytes(), &CompileOptions::default()).unwrap()
}

fn doubling(shape: &str, attributes: &str) -> String {
    format!(
        "func.func @main(%x: tensor<{shape}xui8> {attributes}) -> tensor<{shape}xui8> {{
           %y = stablehlo.add %x, %x : tensor<{shape}xui8>
           return %y : tensor<{shape}xui8>
         }}"
    )
}

#[test]
fn every_element_type_goes_there_and_back() {
    use ElementType::*;
    let types = [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, Bf16, F32, F64];
    let names = "i1 i8 i16 i32 i64 ui8 ui16 ui32 ui64 f16 bf16 f32 f64 complex<f32> complex<f64>";
    for (element, name) in types.into_iter().chain([Complex64, Complex128]).zip(names.split(' ')) {
        let reverse = compile(&format!(
            "func.func @main(%x: tensor<2x{name}>) -> tensor<2x{name}> {{
               %y = stablehlo.reverse %x, dims = [0] : tensor<2x{name}>
               return %y : tensor<2x{name}>
             }}"
        ));
        let (zeros, ones) = (vec![0; element.bytes()], vec![1; element.bytes()]);
        let x = CLIENT.upload(element, &[2], &[&zeros[..], &ones].concat()).unwrap();
        let y = reverse.execute(&[&x]).unwrap().remove(0);
        assert_eq!((y.element_type().unwrap(), y.shape().unwrap()), (element, vec![2]));
        let expected = [ones, zeros].concat();
        assert_eq!(y.to_vec().unwrap(), expected, "{name}");
        assert_eq!(*y.into_host().unwrap(), expected, "{name}");
    }
}

#[test]
fn tensors_may_be_empty() {
    let x = CLIENT.upload(ElementType::U8, &[2, 0], &[]).unwrap();
    let y = compile(&doubling("2x0", "")).execute(&[&x]).unwrap().remove(0);
    assert_eq!(y.shape().unwrap(), [2, 0]);
    assert!(y.into_host().unwrap().is_empty());
}

#[test]
fn functions_may_lack_arguments_or_results() {
    let seven = compile(
        "func.func @main() -> tensor<i8> {
           %seven = stablehlo.constant dense<7> : tensor<i8>
           return %seven : tensor<i8>
         }",
    );
    let result = seven.execute(&[]).unwrap().remove(0);
    let sink = compile("func.func @main(%x: tensor<i8>) { return }");
    assert!(sink.execute(&[&result]).unwrap().is_empty());
    assert_eq!(*result.into_host().unwrap(), [7]);
    assert!(compile("func.func @main() { return }").execute(&[]).unwrap().is_empty());
}

#[test]
fn a_column_major_result_is_not_passed_off_as_row_major() {
    let copy = compile(
        r#"func.func @main(%x: tensor<2x3xui8>) -> (tensor<2x3xui8> {mhlo.layout_mode = "{0,1}"}) {
             return %x : tensor<2x3xui8>
           }"#,
    );
    let x = CLIENT.upload(ElementType::U8, &[2, 3], &[1, 2, 3, 4, 5, 6]).unwrap();
    let y = copy.execute(&[&x]).unwrap().remove(0);
    assert!(matches!(y.into_host(), Err(Error::Unsupported(_))));
}

#[test]
fn threads_share_an_executable_and_an_argument_that_is_never_donated() {
    let double = compile(&doubling("2", "{tf.aliasing_output = 0 : i32}"));
    let x = CLIENT.upload(ElementType::U8, &[2], &[3, 4]).unwrap();
    let run = || double.execute(&[&x]).unwrap().remove(0).into_host().unwrap();
    thread::scope(|scope| {
        for running in [(); 4].map(|()| scope.spawn(run)) {
            assert_eq!(*running.join().unwrap(), [6, 8]);
        }
    });
    assert_eq!(x.to_vec().unwrap(), [3, 4]);
}

#[test]
fn results_outlive_their_client() {
    let bytes = new_client().upload(ElementType::U8, &[], &[9]).unwrap().into_host().unwrap();
    assert_eq!(*bytes, [9]);
}

#[test]
fn memory_use_is_known_without_allocating() {
    let planned = compile(&doubling("1000000x1000000", "")).memory_use().unwrap();
    assert_eq!((planned.arguments, planned.results), (1_000_000_000_000, 1_000_000_000_000));
}

#[test]
fn options_reach_xla() {
    let compile_with = |name| {
        let options = CompileOptions::default().with_xla_option(name, OptionValue::Integer(512));
        CLIENT.compile(doubling("2", "").as_bytes(), &options).map(drop)
    };
    compile_with("xla_cpu_prefer_vector_width").unwrap();
    assert!(compile_with("xla_no_such").unwrap_err().to_string().contains("xla_no_such"));
}

#[test]
fn mistakes_are_errors() {
    let malformed = CLIENT.compile(b"func.func @main(", &CompileOptions::default());
    assert!(matches!(malformed, Err(Error::Failed { function: "PJRT_Client_Compile", .. })));
    let short = CLIENT.upload(ElementType::F32, &[2], &[0; 7]);
    assert!(matches!(short, Err(Error::InvalidArgument(_))));

    let double = compile(&doubling("2", ""));
    let too_long = CLIENT.upload(ElementType::U8, &[3], &[0; 3]).unwrap();
    let foreign = new_client().upload(ElementType::U8, &[2], &[0; 2]).unwrap();
    assert!(matches!(double.execute(&[]), Err(Error::Failed { .. })));
    assert!(matches!(double.execute(&[&too_long]), Err(Error::Failed { .. })));
    assert!(matches!(double.execute(&[&foreign]), Err(Error::InvalidArgument(_))));
}
