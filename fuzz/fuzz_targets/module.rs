//! Runs [`tl_fuzz::module`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tl_fuzz::module(bytes);
});
