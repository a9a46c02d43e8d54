//! The `lr` command.

/// Solvers free and claim large buffers at every step. The system allocator hands those back to
/// the kernel, and pays a page fault per 4 KB to get them again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    lr_cli::run(std::env::args_os()).into()
}
