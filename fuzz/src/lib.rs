//! What the fuzz targets share. A refusal is always a fine outcome; only a panic, a hang or a
//! runaway allocation is a finding.

use std::io::{self, Cursor, Write};

use lr_io::{Output, ReadOptions};
use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// A few bytes of a sparse file may declare a vast matrix, which is too slow to write out.
const MAX_WRITTEN_CELLS: usize = 10_000;

/// A temporary file that holds `bytes`, and whose name ends in `extension`.
pub fn file(bytes: &[u8], extension: &str) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(extension).unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// An output that keeps nothing.
pub fn discard() -> Output {
    Output::create("/dev/null").unwrap()
}

/// Reads `bytes` as a matrix and, if they are one, writes it back filled.
pub fn read_and_fill(bytes: &[u8], extension: &str, options: &ReadOptions) {
    let Ok(dataset) = lr_io::read(file(bytes, extension), options) else { return };
    let (nrows, ncols) = dataset.shape();
    if let Ok(entries) = dataset.entries() {
        assert_eq!(entries.shape(), (nrows, ncols));
        assert!(entries.iter().all(|(_, _, value)| value.is_finite()));
    }
    dataset.matrix().ok();
    if nrows * ncols <= MAX_WRITTEN_CELLS {
        dataset.write_filled(&mut discard(), |_, row| row.fill(0.5)).unwrap();
    }
}

/// An uncompressed archive with its checksums put right, so that a mutation of an array gets
/// past them. Anything else stays as it is.
pub fn with_checksums(bytes: &[u8]) -> Vec<u8> {
    let repack = || {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for index in 0..archive.len() {
            let mut member = archive.by_index_raw(index).ok()?;
            (member.compression() == CompressionMethod::Stored).then_some(())?;
            writer.start_file(member.name().ok()?, stored).ok()?;
            io::copy(&mut member, &mut writer).ok()?;
        }
        Some(writer.finish().ok()?.into_inner())
    };
    repack().unwrap_or_else(|| bytes.to_vec())
}
