//! `lr` as a plain Rust program has it: the system's allocator, and a pool that the caller is no
//! part of. Its `solve` seconds are those of the call to `lr-fit`.

use std::process::ExitCode;

fn main() -> ExitCode {
    rayon::ThreadPoolBuilder::new().build_global().expect("no pool has been made yet");
    lr_cli::run(std::env::args_os()).into()
}
