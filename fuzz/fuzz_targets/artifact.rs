//! Runs [`tl_fuzz::artifact`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tl_fuzz::artifact(bytes);
});
