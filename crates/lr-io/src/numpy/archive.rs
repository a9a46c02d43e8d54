//! .npz archives of named arrays, which NumPy opens without pickle.

use std::io::{BufWriter, Read, Write};
use std::path::Path;

use faer::{Mat, MatRef};
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::array::{Array, CHUNK_BYTES, write_header};
use crate::error::{blame, file_name};
use crate::labels::Kind;
use crate::source::{Seekable, Source};
use crate::text::layout::listing;
use crate::{Error, Labels, Output, Problem, limits};

/// Writes an .npz. Nothing is compressed or dated, so equal arrays give equal bytes.
pub struct ArchiveWriter<'a> {
    file: String,
    zip: ZipWriter<StreamWriter<&'a mut Output>>,
}

impl<'a> ArchiveWriter<'a> {
    /// Starts an archive. [`finish`](Self::finish) it before committing `output`.
    pub fn new(output: &'a mut Output) -> Self {
        Self { file: output.file.clone(), zip: ZipWriter::new_stream(output) }
    }

    /// Adds a 2-dimensional `float64` array.
    pub fn matrix(&mut self, name: &str, matrix: MatRef<'_, f64>) -> Result<(), Error> {
        let (nrows, ncols) = matrix.shape();
        let values = (0..nrows).flat_map(|row| (0..ncols).map(move |column| matrix[(row, column)]));
        self.add(name, "<f8", &[nrows, ncols], values.map(f64::to_le_bytes))
    }

    /// Adds a 3-dimensional `float64` array, from its values in C order.
    pub fn stack(&mut self, name: &str, shape: [usize; 3], values: &[f64]) -> Result<(), Error> {
        self.add(name, "<f8", &shape, values.iter().map(|value| value.to_le_bytes()))
    }

    /// Adds a 1-dimensional `float64` array.
    pub fn vector(&mut self, name: &str, values: &[f64]) -> Result<(), Error> {
        self.add(name, "<f8", &[values.len()], values.iter().map(|value| value.to_le_bytes()))
    }

    /// Adds a string, such as JSON, which Python gets as `str(archive[name])`.
    pub fn text(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let element = format!("<U{}", text.chars().count());
        self.add(name, &element, &[], text.chars().map(|c| u32::from(c).to_le_bytes()))
    }

    /// Adds labels. Numbered ones become `{name}_range`, which holds the first id and the count.
    /// Text ids become `{name}_utf8`, all their bytes, and `{name}_ends`, where each one stops.
    pub fn labels(&mut self, name: &str, labels: &Labels) -> Result<(), Error> {
        let (suffix, integers) = match &labels.0 {
            Kind::Numbered { base, len } => ("range", &[*base, *len][..]),
            Kind::Named(names) => {
                let text = &names.ids.text;
                self.add(
                    &format!("{name}_utf8"),
                    "|u1",
                    &[text.len()],
                    text.bytes().map(|byte| [byte]),
                )?;
                ("ends", &names.ids.ends[..])
            }
        };
        let elements = integers.iter().map(|&integer| (integer as i64).to_le_bytes());
        self.add(&format!("{name}_{suffix}"), "<i8", &[integers.len()], elements)
    }

    fn add<const N: usize>(
        &mut self,
        name: &str,
        element: &str,
        shape: &[usize],
        mut elements: impl Iterator<Item = [u8; N]>,
    ) -> Result<(), Error> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .last_modified_time(DateTime::DEFAULT)
            .large_file(shape.iter().product::<usize>() * N > i32::MAX as usize);
        blame(&self.file, || {
            self.zip.start_file(format!("{name}.npy"), options)?;
            let mut writer = BufWriter::with_capacity(CHUNK_BYTES, &mut self.zip);
            write_header(&mut writer, element, shape)?;
            elements.try_for_each(|bytes| writer.write_all(&bytes))?;
            Ok(writer.flush()?)
        })
    }

    /// Writes the archive's directory.
    pub fn finish(self) -> Result<(), Error> {
        blame(&self.file, || Ok(self.zip.finish().map(drop)?))
    }
}

/// The arrays of an archive, by their names in NumPy.
pub(crate) struct Members(ZipArchive<Box<dyn Seekable>>);

impl Members {
    pub fn new(source: Source) -> Result<Self, Problem> {
        Ok(Self(ZipArchive::new(source.into_seekable()?)?))
    }

    pub fn names(&self) -> Vec<String> {
        let files = self.0.file_names().flatten();
        files.filter_map(|file| file.strip_suffix(".npy").map(str::to_owned)).collect()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.index_for_name(&format!("{name}.npy")).is_some()
    }

    pub fn array(&mut self, name: &str) -> Result<Array<impl Read>, Problem> {
        if !self.contains(name) {
            let names = listing(&self.names());
            return Err(Problem::content(format!(
                "no array \"{name}\" in the archive, which holds: {names}"
            )));
        }
        let member = self.0.by_name(&format!("{name}.npy"))?;
        let size = member.size();
        Array::open(member, Some(size))
    }

    /// An array of whole numbers below `bound`, which is at most 2³².
    pub fn indices(&mut self, name: &str, bound: u64) -> Result<Vec<u32>, Problem> {
        let mut stray = None;
        let indices = self.array(name)?.map_numbers(|number| {
            let index = number as u32;
            if f64::from(index) != number || u64::from(index) >= bound {
                stray.get_or_insert(number);
            }
            index
        })?;
        stray.map_or(Ok(indices), |number| {
            Err(Problem::content(format!(
                "\"{name}\" holds {number}, which is not an index below {bound}"
            )))
        })
    }

    fn labels(&mut self, name: &str) -> Result<Option<Labels>, Problem> {
        let (range, bound) = (format!("{name}_range"), limits::MAX_DIMENSION + 1);
        if self.contains(&range) {
            let [base, len] = self.indices(&range, bound)?[..] else { return Ok(None) };
            return Ok(Some(Labels::numbered(base, len as usize)));
        }
        let text = self.array(&format!("{name}_utf8"))?.text()?;
        let mut start = 0;
        let id = |&end: &u32| text.get(std::mem::replace(&mut start, end as usize)..end as usize);
        let ids: Option<Vec<_>> =
            self.indices(&format!("{name}_ends"), bound)?.iter().map(id).collect();
        Ok(ids.and_then(Labels::named))
    }
}

/// Reads an .npz from [`ArchiveWriter`] or from NumPy. Any real type is converted to `f64`.
pub struct ArchiveReader {
    file: String,
    members: Members,
}

impl ArchiveReader {
    /// Opens the archive at `path`, or on standard input if that is `-`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = file_name(path.as_ref(), "standard input");
        let members = blame(&file, || Members::new(Source::open(path.as_ref())?))?;
        Ok(Self { file, members })
    }

    /// Whether there is an array called `name`.
    pub fn contains(&self, name: &str) -> bool {
        self.members.contains(name)
    }

    /// Reads a 2-dimensional array.
    pub fn matrix(&mut self, name: &str) -> Result<Mat<f64>, Error> {
        blame(&self.file, || Ok(self.members.array(name)?.dense()?.view().to_owned()))
    }

    /// Reads a 1-dimensional array.
    pub fn vector(&mut self, name: &str) -> Result<Vec<f64>, Error> {
        blame(&self.file, || match self.members.array(name)? {
            array if array.shape().len() == 1 => array.numbers(),
            _ => Err(Problem::content(format!("\"{name}\" is not a vector"))),
        })
    }

    /// Reads a string.
    pub fn text(&mut self, name: &str) -> Result<String, Error> {
        blame(&self.file, || self.members.array(name)?.text())
    }

    /// Reads what [`ArchiveWriter::labels`] wrote.
    pub fn labels(&mut self, name: &str) -> Result<Labels, Error> {
        let damaged = || Problem::content(format!("the labels \"{name}\" are damaged"));
        blame(&self.file, || self.members.labels(name)?.ok_or_else(damaged))
    }
}
