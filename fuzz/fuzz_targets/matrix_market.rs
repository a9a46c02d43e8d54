//! Matrix Market files.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    lr_fuzz::read_and_fill(bytes, ".mtx", &Default::default());
});
