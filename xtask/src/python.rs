//! Python environments, kept under `target/`, and the package's compiled module.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::PathBuf;

use crate::Result;
use crate::workspace::{command, execute, root, target};

/// The interpreter of the environment `name`, which is rebuilt when the file `requirements` changes.
pub fn environment(name: &str, requirements: &str) -> Result<PathBuf> {
    let folder = target().join("python").join(name);
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let (wanted, installed) = (fs::read(root().join(requirements))?, folder.join("installed.txt"));
    if !(python.exists() && fs::read(&installed).is_ok_and(|installed| installed == wanted)) {
        let system = if cfg!(windows) { "python" } else { "python3" };
        execute(command(system, "-m venv --clear").arg(&folder))?;
        let install = "-m pip install --quiet --disable-pip-version-check --requirement";
        execute(command(&python, install).arg(requirements))?;
        // Written last, so that an interrupted install is tried again.
        fs::write(installed, wanted)?;
    }
    Ok(python)
}

/// Puts the dev build of `lr-py` beside the package's source, where Python imports it from.
pub fn place_extension() -> Result {
    let name = if cfg!(windows) { "_native.pyd" } else { "_native.abi3.so" };
    let placed = root().join("python/lrkit").join(name);
    // Writing over a library would crash any process that has it loaded.
    fs::remove_file(&placed).ok();
    fs::copy(target().join(format!("debug/{DLL_PREFIX}_native{DLL_SUFFIX}")), placed)?;
    Ok(())
}
