//! `cargo xtask bench`: builds `lr` and the Python module, and hands them to the harness in `benches/peers`.

use std::env;
use std::process::Command;

use crate::workspace::{cargo, execute, root, target};
use crate::{Result, python};

pub fn run(options: &[String]) -> Result {
    let python = match env::var_os("LR_PEER_PYTHON") {
        Some(python) => python.into(),
        None => python::environment("peers", "benches/peers/requirements.txt")?,
    };
    execute(&mut cargo("build --release --package lr-cli --package lr-py --package lr-benches"))?;
    let lr = target().join("release").join("lr").with_extension(env::consts::EXE_EXTENSION);
    let mut harness = Command::new(python);
    harness.arg(root().join("benches/peers/compare.py")).arg("--lr").arg(lr).args(options);
    // These can hold the peers' BLAS to slower kernels than the processor has.
    execute(harness.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE"))
}
