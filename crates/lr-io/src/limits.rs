//! Size limits, all well above real use. They turn a runaway allocation into a message.

use crate::Problem;

/// The most rows or columns of a matrix.
pub const MAX_DIMENSION: u64 = u32::MAX as u64;
/// The most rows or columns of a sparse matrix that lists fewer cells than that.
pub const MAX_UNBACKED_DIMENSION: u64 = 20_000_000;
/// The most cells that are read from a file, or written to a dense one.
pub const MAX_CELLS: u64 = 1_000_000_000;
/// The most fields on a line of text.
pub const MAX_FIELDS: usize = 1 << 20;
/// The longest line in a list of cells.
pub const MAX_LINE_BYTES: usize = 64 << 20;
/// The largest file, once decompressed, of the kinds that are held in memory.
pub const MAX_HELD_BYTES: u64 = 32 << 30;
/// The most pixels in a frame of video, of which dozens are held at once. 8K has 33 million.
pub const MAX_FRAME_PIXELS: usize = 40_000_000;
/// The most pixels in an image.
pub const MAX_PIXELS: u64 = 250_000_000;
/// Excel's most rows and columns.
pub const MAX_SHEET_SHAPE: (u64, u64) = (1 << 20, 1 << 14);
/// The most cells that are written to a workbook, which is built in memory.
pub const MAX_SHEET_CELLS: u64 = 50_000_000;
/// The most empty cells for each used one, in a sheet that spans more than [`MAX_SHEET_CELLS`].
pub const MAX_SHEET_SPARSITY: u64 = 100;

/// Checks a sheet that is to be written.
pub(crate) fn check_sheet(nrows: u64, ncols: u64) -> Result<(), Problem> {
    let (rows, columns) = MAX_SHEET_SHAPE;
    let (size, most, unit) = match (nrows > rows, ncols > columns) {
        (true, _) => (nrows, rows, "rows"),
        (_, true) => (ncols, columns, "columns"),
        _ if nrows * ncols > MAX_SHEET_CELLS => (nrows * ncols, MAX_SHEET_CELLS, "cells"),
        _ => return Ok(()),
    };
    let limit = format!("{most} {unit}; write .csv or .parquet");
    Err(Problem::TooLarge { what: format!("a sheet of {size} {unit}"), limit })
}

/// Checks the area that a sheet's `cells` span, since one stray cell can make it vast.
pub(crate) fn check_sheet_area(nrows: u64, ncols: u64, cells: u64) -> Result<(), Problem> {
    let limit = (cells * MAX_SHEET_SPARSITY).clamp(MAX_SHEET_CELLS, MAX_CELLS);
    if nrows.saturating_mul(ncols) <= limit {
        return Ok(());
    }
    Err(Problem::TooLarge {
        what: format!("a sheet that spans {nrows} × {ncols} cells and uses {cells}"),
        limit: format!("{limit} cells; look for a stray cell in its last row or column"),
    })
}

pub(crate) fn check_cells(cells: u64) -> Result<(), Problem> {
    if cells <= MAX_CELLS {
        return Ok(());
    }
    Err(Problem::TooLarge { what: format!("{cells} cells"), limit: format!("{MAX_CELLS} cells") })
}

/// Checks a matrix of which every cell takes up room.
pub(crate) fn check_dense(nrows: u64, ncols: u64) -> Result<(), Problem> {
    if nrows.saturating_mul(ncols) <= MAX_CELLS {
        return Ok(());
    }
    let gigabytes = nrows as f64 * ncols as f64 * 8e-9;
    Err(Problem::TooLarge {
        what: format!("a dense {nrows} × {ncols} matrix ({gigabytes:.0} GB)"),
        limit: format!("{MAX_CELLS} cells"),
    })
}

/// Checks a declared sparse shape, since even an empty row or column takes memory.
pub(crate) fn check_sparse(nrows: u64, ncols: u64, cells: u64) -> Result<(), Problem> {
    check_cells(cells)?;
    let limit = cells.clamp(MAX_UNBACKED_DIMENSION, MAX_DIMENSION);
    if nrows.max(ncols) <= limit {
        return Ok(());
    }
    Err(Problem::TooLarge {
        what: format!("a {nrows} × {ncols} matrix with only {cells} cells"),
        limit: format!("{limit} rows or columns"),
    })
}
