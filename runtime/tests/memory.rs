//! Alone in its process, because it watches the memory of the whole process.

use tl_runtime::{Client, CompileOptions, Plugin};

const RESULT_KIB: usize = 64 << 10;

fn peak_kib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

#[test]
fn results_are_read_in_place_and_then_freed() {
    let client = Client::new(&Plugin::find(None).unwrap()).unwrap();
    let ramp = format!(
        "func.func @main() -> tensor<{RESULT_KIB}x1024xui8> {{
           %ramp = stablehlo.iota dim = 1 : tensor<{RESULT_KIB}x1024xui8>
           return %ramp : tensor<{RESULT_KIB}x1024xui8>
         }}"
    );
    let ramp = client.compile(ramp.as_bytes(), &CompileOptions::default()).unwrap();
    let before = peak_kib();
    let read = || {
        let bytes = ramp.execute(&[]).unwrap().remove(0).into_host().unwrap();
        assert_eq!(bytes[bytes.len() - 2..], [254, 255]);
    };
    read();
    assert!(peak_kib() - before < RESULT_KIB * 3 / 2, "the result was copied");
    (0..10).for_each(|_| read());
    assert!(peak_kib() - before < RESULT_KIB * 4, "results were not freed");
}
