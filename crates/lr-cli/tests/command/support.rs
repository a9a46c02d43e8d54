//! A scratch folder to run `lr` in, and small inputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// Rank 1, with 6 in its hole.
pub const A: &str = "1,2,3\n2,4,\n3,6,9\n";
pub const RANK_ONE: &str = "--rank 1 --lambda 0";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A 20 × 20 matrix of rank 2, by positions from 1.
pub fn checkered(i: usize, j: usize) -> f64 {
    (i * j) as f64 + if (i + j).is_multiple_of(2) { 20.0 } else { -20.0 }
}

/// [`checkered`], with 58 holes.
pub fn checkered_cell(i: usize, j: usize) -> Option<f64> {
    (!(i + 2 * j).is_multiple_of(7)).then(|| checkered(i, j))
}

/// A square table, by positions from 1.
pub fn grid(side: usize, cell: impl Fn(usize, usize) -> Option<f64>) -> String {
    let field = |i, j| cell(i, j).map_or(String::new(), |value| value.to_string());
    (1..=side)
        .map(|i| (1..=side).map(|j| field(i, j)).collect::<Vec<_>>().join(",") + "\n")
        .collect()
}

/// The fields of a table, with NaN for those that are no number.
pub fn numbers(text: &str) -> Vec<Vec<f64>> {
    let number = |field: &str| field.parse().unwrap_or(f64::NAN);
    text.lines().map(|line| line.split(',').map(number).collect()).collect()
}

/// To 1e-6: relative, or absolute at 0.
#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    let size = if expected == 0.0 { 1.0 } else { expected.abs() };
    assert!((found - expected).abs() <= 1e-6 * size, "{found} is not {expected}");
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}

pub struct Folder(tempfile::TempDir);

pub struct Printed {
    pub out: String,
    pub err: String,
}

impl Folder {
    /// A new folder that holds `input` as `in.csv`.
    pub fn with(input: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("in.csv", input);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file, with its bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let paths = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        paths
            .filter_map(|path| Some((path.file_name()?.into(), std::fs::read(path).ok()?)))
            .collect()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lr"));
        command.args(arguments.split_whitespace()).current_dir(&self.0);
        command
    }

    /// Runs `lr`, which must exit with `status`.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> Printed {
        let output = self.command(arguments).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(status), "lr {arguments}\n{err}");
        Printed { out, err }
    }

    /// The `--json` report, whose warnings must be on standard error too.
    #[track_caller]
    pub fn json(&self, arguments: &str, status: i32) -> Value {
        let Printed { out, err } = self.run(&format!("{arguments} --json"), status);
        let report: Value = serde_json::from_str(&out).unwrap();
        for warning in report["warnings"].as_array().unwrap() {
            assert_mentions(&err, &[warning.as_str().unwrap()]);
        }
        report
    }

    /// Checks that `lr` refuses with a message that holds `parts`, and changes no file.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, parts: &[&str]) {
        let before = self.contents();
        let Printed { out, err } = self.run(arguments, 2);
        assert_mentions(&err, parts);
        assert!(out.is_empty() && self.contents() == before, "lr {arguments} wrote something");
    }
}

/// The filled table and the report of a fit that converges.
#[track_caller]
pub fn fill(input: &str, options: &str) -> (Vec<Vec<f64>>, Value) {
    let folder = Folder::with(input);
    let report = folder.json(&format!("complete in.csv -o out.csv {options}"), 0);
    (numbers(&folder.read("out.csv")), report)
}
