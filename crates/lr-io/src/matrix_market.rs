//! Matrix Market files: coordinate and array, with every real symmetry.

use lr_core::Triplets;

use crate::dataset::{Cells, Dense};
use crate::listed::{self, LineMap, Listed};
use crate::text::{pieces::Stream, values::ValueParser};
use crate::{
    Dataset, Labels, Problem, ReadOptions, error::excerpt, limits, memory, source::Source,
};

pub(crate) fn read(source: Source, options: &ReadOptions) -> Result<Dataset, Problem> {
    let size = source.size;
    let mut stream = Stream::new(source.decoded().reader);
    let header = Header::read(&mut stream)?;
    header.check_size(size)?;
    let parser = ValueParser::new(options);
    let labels = [header.nrows, header.ncols].map(|len| Labels::numbered(1, len as usize));
    // Only a count that was held against the file's size is believed.
    let stored = size.filter(|_| !header.is_array).map_or(0, |_| header.stored);
    let mut listed = Listed::expecting(stored << u8::from(header.mirror.is_some()));
    let (mut array, mut found) = (Vec::new(), 0);
    let miscount = |found: &str| {
        Problem::line(
            header.size_line,
            format!("{} entries are declared, but the file holds {found}", header.stored),
        )
    };
    let parse = |bytes: &[u8], line| header.parse_batch(Words { bytes, at: 0, line }, &parser);
    stream.parse(None, parse, |batch| {
        found += batch.stored;
        if found > header.stored {
            return Err(miscount("more"));
        }
        if header.is_array {
            memory::reserve(&mut array, batch.cells.values.len())?;
            array.extend_from_slice(&batch.cells.values);
            return Ok(());
        }
        listed.extend(&batch.cells, &batch.lines)
    })?;
    if found < header.stored {
        return Err(miscount(&format!("only {found}")));
    }
    let cells: Cells = match header.is_array {
        true => header.unfold(array).into(),
        false => listed.finish(&labels, options.duplicates)?,
    };
    let mut dataset =
        Dataset::new(cells, labels, &format!("a Matrix Market file ({})", header.kind));
    dataset.is_pattern = header.is_pattern;
    Ok(dataset)
}

struct Header {
    /// The banner's last three words.
    kind: String,
    is_array: bool,
    is_pattern: bool,
    /// What a value is multiplied by across the diagonal, if only one triangle is stored.
    mirror: Option<f64>,
    nrows: u64,
    ncols: u64,
    stored: u64,
    size_line: u64,
}

#[derive(Default)]
struct Batch {
    cells: Triplets,
    lines: LineMap,
    stored: u64,
}

impl Header {
    fn read(stream: &mut Stream) -> Result<Self, Problem> {
        let (banner, line) = next_line(stream, false)?.ok_or(Problem::Empty)?;
        let banner = banner.to_ascii_lowercase();
        let words: Vec<_> =
            banner.trim_start_matches(['\u{feff}', '%']).split_whitespace().collect();
        let ["matrixmarket", object, layout, field, symmetry] = words[..] else {
            return Err(Problem::line(
                line,
                "expected a banner such as \"%%MatrixMarket matrix coordinate real general\"",
            ));
        };
        let choices: [(&str, &[&str]); 4] = [
            (object, &["matrix"]),
            (layout, &["coordinate", "array"]),
            (field, &["real", "double", "integer", "unsigned-integer", "pattern"]),
            (symmetry, &["general", "symmetric", "skew-symmetric", "hermitian"]),
        ];
        if let Some((word, known)) = choices.iter().find(|(word, known)| !known.contains(word)) {
            let cause =
                format!("\"{}\" is not supported, only {}", excerpt(word), known.join(", "));
            return Err(Problem::line(line, cause));
        }
        let (is_array, is_pattern) = (layout == "array", field == "pattern");
        if is_array && is_pattern {
            return Err(Problem::line(line, "an array cannot be a pattern"));
        }
        let mirror = (symmetry != "general").then_some(if symmetry == "skew-symmetric" {
            -1.0
        } else {
            1.0
        });

        let (sizes, size_line) = next_line(stream, true)?.ok_or(Problem::Empty)?;
        let sizes: Result<Vec<u64>, _> = sizes.split_whitespace().map(str::parse).collect();
        let (nrows, ncols, stored) = match (sizes.as_deref(), is_array) {
            (Ok([0, ..] | [_, 0, ..]), _) => return Err(Problem::Empty),
            (Ok(&[nrows, ncols, stored]), false) => {
                limits::check_sparse(nrows, ncols, stored)?;
                (nrows, ncols, stored)
            }
            (Ok(&[nrows, ncols]), true) => {
                limits::check_dense(nrows, ncols)?;
                let stored = match mirror {
                    None => nrows * ncols,
                    Some(1.0) => nrows * (nrows + 1) / 2,
                    Some(_) => nrows * (nrows - 1) / 2,
                };
                (nrows, ncols, stored)
            }
            (_, true) => {
                return Err(Problem::line(size_line, "expected the numbers of rows and columns"));
            }
            (_, false) => {
                return Err(Problem::line(
                    size_line,
                    "expected the numbers of rows, columns and entries",
                ));
            }
        };
        if mirror.is_some() && nrows != ncols {
            return Err(Problem::line(size_line, format!("a {symmetry} matrix must be square")));
        }
        let kind = format!("{layout} {field} {symmetry}");
        Ok(Self { kind, is_array, is_pattern, mirror, nrows, ncols, stored, size_line })
    }

    /// Refuses more entries than a file of `size` bytes, or the memory, can hold.
    fn check_size(&self, size: Option<u64>) -> Result<(), Problem> {
        let Self { nrows, ncols, stored, .. } = *self;
        // An entry is at least a digit and a line end.
        if let Some(size) = size.filter(|size| size / 2 < stored) {
            let cause =
                format!("{stored} entries are declared, but the file has only {size} bytes");
            return Err(Problem::line(self.size_line, cause));
        }
        if !self.is_array {
            return listed::check_memory(stored);
        }
        let cells = nrows * ncols + if self.mirror.is_some() { stored } else { 0 };
        memory::check(8.0 * cells as f64, || format!("a dense {nrows} × {ncols} matrix"))
    }

    fn parse_batch(&self, mut words: Words<'_>, parser: &ValueParser) -> Result<Batch, Problem> {
        let mut batch = Batch::default();
        while words.next_entry() {
            let line = words.line;
            batch.stored += 1;
            if self.is_array {
                batch.cells.values.push(words.value(parser, None)?);
            } else {
                let (row, column) =
                    (words.index("row", self.nrows)?, words.index("column", self.ncols)?);
                let value =
                    if self.is_pattern { 1.0 } else { words.value(parser, Some((row, column)))? };
                let mut push = |row, column, value: f64| {
                    batch.cells.push(row, column, value);
                    if !value.is_nan() {
                        batch.lines.push(line);
                    }
                };
                push(row, column, value);
                if let Some(sign) = self.mirror.filter(|_| row != column) {
                    push(column, row, sign * value);
                }
            }
            if !words.at_line_end() {
                let extra = excerpt(&words.word());
                return Err(Problem::line(
                    line,
                    format!("one value too many, \"{extra}\", for {}", self.kind),
                ));
            }
        }
        Ok(batch)
    }

    /// The whole matrix from an array's values, which run down the columns of the stored part.
    fn unfold(&self, stored: Vec<f64>) -> Dense {
        let (nrows, ncols) = (self.nrows as usize, self.ncols as usize);
        let Some(sign) = self.mirror else {
            return Dense { values: stored, nrows, ncols, column_major: true };
        };
        let mut values = vec![0.0; nrows * ncols];
        let below = usize::from(sign < 0.0);
        let places =
            (0..ncols).flat_map(|column| (column + below..nrows).map(move |row| (row, column)));
        for ((row, column), value) in places.zip(stored) {
            values[row * nrows + column] = sign * value;
            values[column * nrows + row] = value;
        }
        Dense { values, nrows, ncols, column_major: true }
    }
}

/// Consumes the next line that is not blank, and gives it with its number.
fn next_line(stream: &mut Stream, skip_comments: bool) -> Result<Option<(String, u64)>, Problem> {
    loop {
        let (bytes, number) = stream.peek()?;
        let Some(line) = bytes.split_inclusive(|&byte| byte == b'\n').next() else {
            return Ok(None);
        };
        let (len, line) = (line.len(), String::from_utf8_lossy(line.trim_ascii()).into_owned());
        stream.skip(len);
        if !(line.is_empty() || skip_comments && line.starts_with('%')) {
            return Ok(Some((line, number)));
        }
    }
}

/// A cursor that parses numbers where they lie, without first looking for their ends.
struct Words<'a> {
    bytes: &'a [u8],
    at: usize,
    line: u64,
}

impl Words<'_> {
    /// Passes over spaces, and tells whether the line ends there.
    #[inline]
    fn at_line_end(&mut self) -> bool {
        while let Some(b' ' | b'\t' | b'\r') = self.bytes.get(self.at) {
            self.at += 1;
        }
        matches!(self.bytes.get(self.at), None | Some(b'\n'))
    }

    /// Passes over line ends and comments, and tells whether an entry follows.
    #[inline]
    fn next_entry(&mut self) -> bool {
        loop {
            self.at_line_end();
            match self.bytes.get(self.at) {
                None => return false,
                Some(b'\n') => (self.at, self.line) = (self.at + 1, self.line + 1),
                Some(b'%') => {
                    self.at +=
                        self.bytes[self.at..].iter().take_while(|&&byte| byte != b'\n').count()
                }
                Some(_) => return true,
            }
        }
    }

    #[inline]
    fn ends_word(&self, len: usize) -> bool {
        self.bytes.get(self.at + len).is_none_or(u8::is_ascii_whitespace)
    }

    #[cold]
    fn word(&mut self) -> String {
        let word = self.bytes[self.at..].split(u8::is_ascii_whitespace).next().unwrap_or_default();
        self.at += word.len();
        String::from_utf8_lossy(word).into_owned()
    }

    /// Reads an index from 1 to `count`, and gives it counted from 0.
    #[inline]
    fn index(&mut self, axis: &str, count: u64) -> Result<u32, Problem> {
        self.at_line_end();
        let (mut index, mut len) = (0, 0);
        while let Some(digit @ b'0'..=b'9') = self.bytes.get(self.at + len)
            && index <= count
        {
            index = index * 10 + u64::from(digit - b'0');
            len += 1;
        }
        if !(1..=count).contains(&index) || !self.ends_word(len) {
            let word = excerpt(&self.word());
            return Err(Problem::line(
                self.line,
                format!("{axis} index \"{word}\" is not in 1 to {count}"),
            ));
        }
        self.at += len;
        Ok(index as u32 - 1)
    }

    #[inline]
    fn value(&mut self, parser: &ValueParser, cell: Option<(u32, u32)>) -> Result<f64, Problem> {
        if self.at_line_end() {
            return Err(Problem::line(self.line, "the entry has no value"));
        }
        if let Ok((number, len)) = fast_float2::parse_partial(&self.bytes[self.at..])
            && self.ends_word(len)
            && let Some(value) = parser.classify(number).value()
        {
            self.at += len;
            return Ok(value);
        }
        let word = self.word();
        parser.parse(&word).value().filter(|value| value.is_nan()).ok_or_else(|| {
            let cell =
                cell.map(|(row, column)| format!(" (row {}, column {})", row + 1, column + 1));
            Problem::value(format!("line {}{}", self.line, cell.unwrap_or_default()), &word)
        })
    }
}
