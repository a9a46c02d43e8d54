//! The `lr` command.

use std::io::Write;

/// Solvers free and claim large buffers at every step. The system allocator hands those back to
/// the kernel, and pays a page fault per 4 KB to get them again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let status = lr_cli::run(std::env::args_os());
    std::io::stdout().flush().ok();
    // An ordinary exit lets the allocator return its memory piece by piece, which the kernel does faster.
    signal_hook::low_level::exit(status.into())
}
