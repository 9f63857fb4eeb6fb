//! Alone in its process, because it watches the memory of the whole process.

use ndarray::Array1;
use tl::{CompileOptions, Engine};

const COUNTER: &str = r#"
func.func @main(%sum: tensor<8xf32> {tl.name = "Sum"}, %x: tensor<8xf32> {tl.name = "X"})
    -> (tensor<8xf32> {tl.name = "Sum"}) {
  %next = tl.add real %sum, %x : tensor<8xf32>
  return %next : tensor<8xf32>
}"#;

fn resident_kib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

#[test]
fn a_hundred_thousand_runs_do_not_grow_the_process() {
    let context = tl_dialect::context();
    let module = tl_dialect::parse(&context, COUNTER.as_bytes(), "counter.mlir").unwrap();
    let mut options = CompileOptions::default();
    options.donated.push("Sum".into());
    let counter = Engine::pjrt(None).unwrap().compile(&context, module, &options).unwrap();

    let (ones, mut read) = (Array1::<f32>::ones(8), Array1::<f32>::zeros(8));
    let (mut sum, mut warm) = (counter.upload("Sum", &read).unwrap(), 0);
    for run in 0..102_000 {
        if run == 2_000 {
            warm = resident_kib();
        }
        sum = counter.call().with("Sum", sum).with("X", &ones).run().unwrap().take("Sum").unwrap();
        sum.read_into(&mut read).unwrap();
    }
    assert_eq!(read, ones * 102_000.0);
    // The smallest leak, of one allocation of 32 bytes in each run, would be over 3 MiB.
    let grown = resident_kib().saturating_sub(warm);
    assert!(grown < 1024, "the process grew by {grown} KiB");
}
