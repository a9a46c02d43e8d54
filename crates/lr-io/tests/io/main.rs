//! The crate as its callers use it: through files.

mod binary;
mod displayed;
mod grids;
mod images;
mod lists;
mod properties;
mod reference_files;
mod typed;

use std::fs;
use std::path::PathBuf;

use lr_io::{Dataset, Error, Output, ReadOptions};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// Commits what `write` writes, and gives its bytes.
    fn written(&self, name: &str, write: impl FnOnce(&mut Output) -> Result<(), Error>) -> Vec<u8> {
        let mut output = Output::create(self.path(name)).unwrap();
        write(&mut output).unwrap();
        output.commit().unwrap();
        fs::read(self.path(name)).unwrap()
    }
}

fn plain() -> ReadOptions {
    ReadOptions::default()
}

fn triplets() -> ReadOptions {
    ReadOptions { triplets: true, ..plain() }
}

fn read(name: &str, content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset, Error> {
    lr_io::read(Folder::new().with(name, content), options)
}

/// The matrix in the form `1 2; 3 ?`.
fn show(dataset: &Dataset) -> String {
    let (nrows, ncols) = dataset.shape();
    let mut rows = vec![vec!["?".to_owned(); ncols]; nrows];
    for (row, column, value) in dataset.entries().unwrap().iter() {
        rows[row][column] = value.to_string();
    }
    rows.iter().map(|row| row.join(" ")).collect::<Vec<_>>().join("; ")
}

fn filled(dataset: &Dataset, name: &str, fill: f64) -> Vec<u8> {
    Folder::new().written(name, |output| dataset.write_filled(output, |_, row| row.fill(fill)))
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, phrases: &[&str]) {
    let message = result.err().unwrap_or_else(|| panic!("accepted: {phrases:?}")).to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message} lacks {phrases:?}");
}
