//! Files in and out for low-rank recovery: text tables, spreadsheets, Parquet, Matrix Market,
//! NumPy, MATLAB and images.
//!
//! [`read`] turns a file into a [`Dataset`]: the cells, the [`Labels`] of rows and columns, and a
//! sentence that says how the file was understood. A file that can be read in two ways is refused,
//! and [`ReadOptions`] settles it. Everything is written through an [`Output`], which replaces its
//! path in one step or not at all. Fitted models travel in [`ArchiveWriter`] and [`ArchiveReader`].
//! Images come from [`read_image`] and leave through an [`ImageOutput`]. A [`Video`] yields [`Frame`]s.
//!
//! ```
//! use lr_io::{Output, ReadOptions};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let (holes, filled) = (folder.path().join("holes.csv"), folder.path().join("filled.csv"));
//! std::fs::write(&holes, "city;p;q\nOslo;1,50;3\nRome;2;NA\n")?;
//! let dataset = lr_io::read(&holes, &ReadOptions::default())?;
//! assert_eq!(dataset.entries()?.len(), 3);
//! assert_eq!(dataset.rows().position("Rome"), Some(1));
//!
//! // Opened before the fit, so that a bad path costs no time.
//! let mut output = Output::create(&filled)?;
//! dataset.check_filled(&output)?;
//! dataset.write_filled(&mut output, |_row, estimates| estimates.fill(4.5))?;
//! output.commit()?;
//! assert_eq!(std::fs::read_to_string(&filled)?, "city;p;q\nOslo;1,50;3\nRome;2;4,5\n");
//! # Ok(())
//! # }
//! ```

mod dataset;
mod error;
mod format;
mod gunzip;
mod labels;
pub mod limits;
mod listed;
mod matlab;
mod matrix_market;
pub mod memory;
mod numpy;
mod options;
mod picture;
mod source;
mod text;
mod typed;
mod video;
mod write;

pub use dataset::{Dataset, Matrix, read};
pub use error::{Error, Problem};
pub use format::tagged;
pub use labels::Labels;
pub use numpy::archive::{ArchiveReader, ArchiveWriter};
pub use numpy::sensing::read_sensing;
pub use options::{DecimalMark, ReadOptions, Separator};
pub use picture::{Image, ImageOutput, Samples, read_image};
pub use text::layout::listing;
pub use text::pairs::{Pairs, read_pairs};
pub use video::{Frame, LayerFolders, Preview, Video};
pub use write::output::Output;
pub use write::table::{TableWriter, Value};
