//! Runs [`tl_fuzz::data`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tl_fuzz::data(bytes);
});
