//! Runs [`tl_fuzz::souffle`] under libFuzzer.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tl_fuzz::souffle(bytes);
});
