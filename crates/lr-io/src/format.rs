//! Which format a path stands for.

use std::path::{Path, PathBuf};

use crate::{Problem, Separator};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// With the separator that a new table under this name gets.
    Text(Separator),
    MatrixMarket,
    Npy,
    Npz,
    Xlsx,
    Parquet,
    Matlab,
}

impl Format {
    /// Goes by the extension, looking past `.gz`. An unknown one means text.
    pub fn of(path: &Path) -> Result<Self, Problem> {
        match inner_extension(path).as_str() {
            "mtx" | "mm" => Ok(Self::MatrixMarket),
            "npy" => Ok(Self::Npy),
            "npz" => Ok(Self::Npz),
            "tsv" | "tab" => Ok(Self::Text(Separator::Tab)),
            "xlsx" => Ok(Self::Xlsx),
            "parquet" | "pq" => Ok(Self::Parquet),
            "mat" => Ok(Self::Matlab),
            other @ ("xls" | "xlsb" | "xlsm" | "ods") => Err(Problem::content(format!(
                ".{other} files are not supported; use .xlsx or .csv"
            ))),
            _ => Ok(Self::Text(Separator::Comma)),
        }
    }

    /// Like [`of`](Self::of), for a file that is to be written.
    pub fn of_output(path: &Path) -> Result<Self, Problem> {
        match Self::of(path)? {
            Self::Matlab => Err(Problem::content(".mat files are not written; MATLAB reads .csv")),
            format => Ok(format),
        }
    }

    /// The format that a file's first bytes announce, which is all that a pipe has to go by.
    pub fn announced_by(start: &[u8]) -> Option<Self> {
        // Both a workbook and NumPy's archive are zip files, whose first name is at byte 30.
        let parts: [&[u8]; 4] = [b"[Content_Types]", b"_rels/", b"docProps/", b"xl/"];
        let is_workbook =
            start.get(30..).is_some_and(|name| parts.iter().any(|part| name.starts_with(part)));
        let signatures: [(&[u8], Self); 6] = [
            (b"%%MatrixMarket", Self::MatrixMarket),
            (b"\x93NUMPY", Self::Npy),
            (b"PK\x03\x04", if is_workbook { Self::Xlsx } else { Self::Npz }),
            (b"PAR1\x15", Self::Parquet),
            (b"MATLAB 5.0 MAT-file", Self::Matlab),
            (b"MATLAB 7.3 MAT-file", Self::Matlab),
        ];
        signatures.into_iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, format)| format)
    }
}

/// A name for a companion file of the same format.
///
/// ```
/// let tagged = |name: &str| lr_io::tagged(name.as_ref(), "low").display().to_string();
/// assert_eq!(["a.1.csv", "a.csv.gz", "a"].map(tagged), ["a.1.low.csv", "a.low.csv.gz", "a.low"]);
/// ```
pub fn tagged(path: &Path, tag: &str) -> PathBuf {
    let Some(last) = path.extension() else { return path.with_extension(tag) };
    let stem = path.with_extension("");
    let mut name = stem.clone().into_os_string();
    match is_gzip(path) {
        true => name = tagged(&stem, tag).into(),
        false => name.push(format!(".{tag}")),
    }
    name.push(".");
    name.push(last);
    name.into()
}

/// Whether the extension stands for some format, and that is not `.npz`.
pub(crate) fn names_other_than_archive(path: &Path) -> bool {
    !matches!(Format::of(path), Ok(Format::Npz | Format::Text(Separator::Comma)))
        || matches!(&*inner_extension(path), "csv" | "txt" | "json")
}

/// The extension, looking past `.gz`.
fn inner_extension(path: &Path) -> String {
    if is_gzip(path) { extension(&path.with_extension("")) } else { extension(path) }
}

pub(crate) fn is_gzip(path: &Path) -> bool {
    extension(path) == "gz"
}

pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}
