//! Where the workspace is, and running commands in it.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use crate::Result;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// `program` with the space-separated `arguments`, to be run at the root.
pub fn command(program: impl AsRef<OsStr>, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root()).args(arguments.split_whitespace());
    command
}

pub fn cargo(arguments: &str) -> Command {
    command(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()), arguments)
}

/// Runs `command` to its end, and fails if it does.
pub fn execute(command: &mut Command) -> Result {
    execute_with(command, Command::status)
}

/// Like [`execute`], with `wait` starting the process and seeing it out.
pub fn execute_with(
    command: &mut Command,
    wait: impl FnOnce(&mut Command) -> std::io::Result<ExitStatus>,
) -> Result {
    let line = describe(command);
    eprintln!("$ {line}");
    match wait(command) {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`{line}` failed ({status})").into()),
        Err(error) => Err(format!("`{line}` could not run: {error}").into()),
    }
}

/// The command as one would type it.
fn describe(command: &Command) -> String {
    let settings = command
        .get_envs()
        .filter_map(|(name, value)| Some(format!("{}={}", name.display(), value?.display())));
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    settings.chain(words.map(|word| word.display().to_string())).collect::<Vec<_>>().join(" ")
}
