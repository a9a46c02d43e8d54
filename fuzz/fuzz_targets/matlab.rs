//! MATLAB files, behind a valid header of either byte order.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for mark in ["\0\x01IM", "\x01\0MI"] {
        let header = format!("{:124}{mark}", "MATLAB 5.0 MAT-file");
        lr_fuzz::read_and_fill(&[header.as_bytes(), bytes].concat(), ".mat", &Default::default());
    }
});
