//! Arrays and programs that are spread over several devices of the installed CPU plugin.

use std::sync::LazyLock;
use std::thread;

use tl_runtime::{Client, CompileOptions, ElementType, Error, Executable, Plugin, Sharding};

static FIRST: LazyLock<Client> = LazyLock::new(|| Client::new(&Plugin::find(None).unwrap()).unwrap());

fn client() -> Client {
    FIRST.with_devices(6).unwrap()
}

/// Gives the sum of each row and the transpose of a matrix, over a mesh of 2 by 3 devices.
fn compile(client: &Client) -> Result<Executable, Error> {
    let module = r#"
      sdy.mesh @mesh = <["i"=2, "j"=3]>
      func.func @main(%x: tensor<4x3xui8> {sdy.sharding = #sdy.sharding<@mesh, [{"i"}, {"j"}]>})
          -> (tensor<4xui8> {sdy.sharding = #sdy.sharding<@mesh, [{"i"}]>},
              tensor<3x4xui8> {sdy.sharding = #sdy.sharding<@mesh, [{"j"}, {"i"}]>}) {
        %zero = stablehlo.constant dense<0> : tensor<ui8>
        %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
            : (tensor<4x3xui8>, tensor<ui8>) -> tensor<4xui8>
        %turned = stablehlo.transpose %x, dims = [1, 0] : (tensor<4x3xui8>) -> tensor<3x4xui8>
        return %sums, %turned : tensor<4xui8>, tensor<3x4xui8>
      }"#;
    client.compile(module.as_bytes(), &CompileOptions::default().with_devices(6))
}

fn sharding(shape: &[usize], axes: &[Option<usize>]) -> Sharding {
    Sharding::new(shape, &[2, 3], axes).unwrap()
}

#[test]
fn a_program_runs_on_padded_parts() {
    let results = vec![sharding(&[3], &[Some(0)]), sharding(&[2, 3], &[Some(1), Some(0)])];
    let executable = compile(&client()).unwrap().with_result_shardings(results);
    let x = client().upload_sharded(ElementType::U8, &sharding(&[3, 2], &[Some(0), Some(1)]), &[1, 2, 3, 4, 5, 6]);

    let results = executable.execute(&[&x.unwrap()]).unwrap();
    assert_eq!(results[0].to_vec().unwrap(), [3, 7, 11]);
    assert_eq!(results[1].shape().unwrap(), [2, 3]);
    assert_eq!(results[1].to_vec().unwrap(), [1, 3, 5, 2, 4, 6]);
    assert_eq!(executable.memory_use().unwrap().arguments, 2);
}

#[test]
fn the_exchanges_of_runs_on_several_threads_do_not_mix() {
    let results = vec![sharding(&[4], &[Some(0)]), sharding(&[3, 4], &[Some(1), Some(0)])];
    let executable = &compile(&client()).unwrap().with_result_shardings(results);
    let run = move |cell: u8| {
        let x = client().upload_sharded(ElementType::U8, &sharding(&[4, 3], &[Some(0), Some(1)]), &[cell; 12]).unwrap();
        (0..50).for_each(|_| assert_eq!(executable.execute(&[&x]).unwrap()[0].to_vec().unwrap(), [3 * cell; 4]));
    };
    thread::scope(|scope| (1..=4).for_each(|cell| _ = scope.spawn(move || run(cell))));
}

#[test]
fn an_array_comes_back_from_every_split() {
    let (i, j) = (Some(0), Some(1));
    for axes in [[None; 3], [i, None, None], [None, j, None], [None, None, i], [j, None, i], [None, i, j]] {
        for shape in [[6, 6, 6], [5, 4, 7], [1, 1, 1], [4, 0, 2]] {
            let bytes: Vec<u8> = (1..=shape.iter().product::<usize>() as u16).flat_map(u16::to_ne_bytes).collect();
            let buffer = client().upload_sharded(ElementType::U16, &sharding(&shape, &axes), &bytes).unwrap();
            assert_eq!(*buffer.into_host().unwrap(), bytes, "{shape:?} split as {axes:?}");
        }
    }
}

#[test]
fn what_does_not_fit_the_program_is_refused() {
    let message = |error: Option<Error>| error.unwrap().to_string();
    let (executable, bytes) = (compile(&client()).unwrap(), [0; 12]);
    let on_one = client().upload(ElementType::U8, &[4, 3], &bytes).unwrap();
    let spread = client().upload_sharded(ElementType::U8, &sharding(&[4, 3], &[Some(0), Some(1)]), &bytes).unwrap();

    assert_eq!(message(executable.execute(&[&on_one]).err()), "argument 0 is not on just the program's 6 devices");
    assert_eq!(message(executable.execute(&[&spread]).err()), "each of the 2 results needs a sharding over 6 devices");
    let executable = executable.with_result_shardings(vec![sharding(&[4], &[None]); 2]);
    assert_eq!(message(executable.execute(&[&spread]).err()), "result 0 has parts of shape [2], not [4]");
    for (mesh, axes) in [([2, 3], [Some(0), Some(0)]), ([2, 3], [Some(2), None]), ([2, 0], [None, None])] {
        assert!(matches!(Sharding::new(&[4, 4], &mesh, &axes), Err(Error::InvalidArgument(_))));
    }
}

#[test]
fn too_few_devices_are_an_error() {
    assert!(matches!(compile(&FIRST), Err(Error::TooFewDevices { needed: 6, .. })));
    assert!(matches!(FIRST.with_devices(100_000), Err(Error::TooFewDevices { available: 256, .. })));
}
