//! Runs [`tl_fuzz::program`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tl_fuzz::program(bytes);
});
