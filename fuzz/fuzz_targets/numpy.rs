//! NumPy arrays and archives, which their first bytes tell apart.

#![no_main]

use lr_fuzz::{file, read_and_fill, with_checksums};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    read_and_fill(bytes, ".npy", &Default::default());
    if bytes.starts_with(b"PK") {
        let archive = with_checksums(bytes);
        read_and_fill(&archive, ".npz", &Default::default());
        lr_io::read_sensing(file(&archive, ".npz")).ok();
    }
});
