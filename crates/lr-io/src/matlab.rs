//! Dense matrices from MATLAB's level 5 files, which `save -v6` and `save -v7` write.
//!
//! The layout is that of MathWorks' "MAT-File Format": a header, then one element per variable,
//! which may be compressed. An element is a type, a length and bytes. Only the chosen variable is
//! decoded, so the others may be of any kind.

use std::io::{self, Read};

use flate2::read::ZlibDecoder;

use crate::dataset::Dense;
use crate::{
    Dataset, Problem, ReadOptions, error::excerpt, limits, listing, memory, source::Source,
};

const HEADER_BYTES: usize = 128;
/// Element types.
const MATRIX: u32 = 14;
const COMPRESSED: u32 = 15;
/// Array classes.
const SPARSE: u32 = 5;
const NUMERIC: std::ops::RangeInclusive<u32> = 6..=15;
/// Strings, tables and other objects, which have no dimensions before their name.
const OPAQUE: u32 = 17;
const COMPLEX_FLAG: u32 = 0x800;
/// Far more than flags, dimensions or a name take up.
const MAX_HEADING_BYTES: u64 = 4096;

pub(crate) fn read(source: Source, options: &ReadOptions) -> Result<Dataset, Problem> {
    let bytes = source.into_bytes()?;
    let is_big_endian = match bytes.get(HEADER_BYTES - 4..HEADER_BYTES) {
        Some(b"\x00\x01IM") => false,
        Some(b"\x01\x00MI") => true,
        Some(b"\x00\x02IM" | b"\x02\x00MI") => {
            return Err(resave("version 7.3 (HDF5) files are not read"));
        }
        _ => return Err(resave("not a MATLAB level 5 file")),
    };
    let (mut rest, mut names, mut matrices) = (&bytes[HEADER_BYTES..], Vec::new(), Vec::new());
    while !rest.is_empty() {
        let variable = Variable::next(&mut rest, is_big_endian)?;
        // The one with no name is MATLAB's own store for objects.
        if !variable.name.is_empty() {
            names.push(variable.name.clone());
            if options.variable.as_ref().is_none_or(|wanted| *wanted == variable.name) {
                matrices.push((variable.fault(), variable.name, variable.element));
            }
        }
    }
    // With a single variable, its own fault is the better message.
    if matrices.len() > 1 {
        matrices.retain(|(fault, ..)| fault.is_none());
    }
    let cause = match (&matrices[..], &options.variable) {
        ([(None, name, element)], _) => {
            let dense = Variable::next(&mut &**element, is_big_endian)?.into_dense()?;
            return Dataset::of_array(dense, 1, &format!("the MATLAB matrix \"{name}\""), options);
        }
        ([(Some(fault), name, _)], _) => format!("\"{}\" is {fault}", excerpt(name)),
        ([], _) if names.is_empty() => return Err(Problem::Empty),
        ([], Some(name)) => format!("no variable \"{}\" among {}", excerpt(name), listing(&names)),
        ([], None) => format!("none of the variables ({}) is a dense real matrix", listing(&names)),
        (several, _) => format!(
            "the file holds several matrices ({}); pick one with --variable",
            listing(&several.iter().map(|(_, name, _)| name).collect::<Vec<_>>())
        ),
    };
    Err(Problem::Content(cause))
}

fn resave(cause: &str) -> Problem {
    Problem::Content(format!("{cause}; save the matrix again with save('A.mat', 'A', '-v7')"))
}

fn damaged() -> Problem {
    Problem::content("the file is damaged or cut short: it does not hold what it declares")
}

/// A variable, read as far as its name.
struct Variable<'a> {
    /// All of it, as stored.
    element: &'a [u8],
    flags: u32,
    shape: Vec<u32>,
    name: String,
    rest: Elements<'a>,
}

impl<'a> Variable<'a> {
    fn next(file: &mut &'a [u8], is_big_endian: bool) -> Result<Self, Problem> {
        let mut rest = Elements { reader: Box::new(*file), is_big_endian };
        let (mut kind, length) = (rest.word()?, rest.word()?);
        let element = file.split_off(..length as usize + 8).ok_or_else(damaged)?;
        rest.reader = Box::new(&element[8..]);
        if kind == COMPRESSED {
            rest.reader = Box::new(ZlibDecoder::new(&element[8..]));
            (kind, _) = (rest.word()?, rest.word()?);
        }
        if kind != MATRIX {
            return Err(damaged());
        }
        let flags = *rest.words()?.first().ok_or_else(damaged)?;
        let shape = if flags & 0xff == OPAQUE { Vec::new() } else { rest.words()? };
        let name = String::from_utf8_lossy(&rest.next(MAX_HEADING_BYTES)?.1).into_owned();
        Ok(Self { element, flags, shape, name, rest })
    }

    /// Why this is no matrix to read, and what to save instead.
    fn fault(&self) -> Option<String> {
        let (class, axes) = (self.flags & 0xff, self.shape.len());
        Some(match class {
            _ if self.flags & COMPLEX_FLAG != 0 => "complex; save real(A) or abs(A)".into(),
            SPARSE => "sparse; save full(A) with NaN for the holes, or write \
                       [i, j, v] = find(A) as text and use --triplets"
                .into(),
            _ if !NUMERIC.contains(&class) => {
                "not a numeric matrix; save its numbers as a variable of their own".into()
            }
            _ if axes != 2 => format!("a {axes}-dimensional array; save one slice, or reshape it"),
            _ => return None,
        })
    }

    fn into_dense(mut self) -> Result<Dense, Problem> {
        let [nrows, ncols] = [0, 1].map(|axis| self.shape[axis] as usize);
        limits::check_dense(nrows as u64, ncols as u64)?;
        // Values may be stored in a narrower type than their class.
        let (kind, bytes) = self.rest.next(8 * (nrows * ncols) as u64)?;
        // The checksum of a compressed variable is tested at its end.
        io::copy(&mut self.rest.reader.by_ref().take(MAX_HEADING_BYTES), &mut io::sink())?;
        let rest = &self.rest;
        let values = match kind {
            1 => rest.decode(&bytes, |bytes| i8::from_le_bytes(bytes).into()),
            2 => rest.decode(&bytes, |bytes| u8::from_le_bytes(bytes).into()),
            3 => rest.decode(&bytes, |bytes| i16::from_le_bytes(bytes).into()),
            4 => rest.decode(&bytes, |bytes| u16::from_le_bytes(bytes).into()),
            5 => rest.decode(&bytes, |bytes| i32::from_le_bytes(bytes).into()),
            6 => rest.decode(&bytes, |bytes| u32::from_le_bytes(bytes).into()),
            7 => rest.decode(&bytes, |bytes| f32::from_le_bytes(bytes).into()),
            9 => rest.decode(&bytes, f64::from_le_bytes),
            12 => rest.decode(&bytes, |bytes| i64::from_le_bytes(bytes) as f64),
            13 => rest.decode(&bytes, |bytes| u64::from_le_bytes(bytes) as f64),
            _ => Err(damaged()),
        }?;
        let is_whole = values.len() == nrows * ncols;
        is_whole.then_some(Dense { values, nrows, ncols, column_major: true }).ok_or_else(damaged)
    }
}

struct Elements<'a> {
    reader: Box<dyn Read + 'a>,
    is_big_endian: bool,
}

impl Elements<'_> {
    /// Memory grows with the bytes that arrive, not with `count`.
    fn bytes(&mut self, count: u32) -> Result<Vec<u8>, Problem> {
        let mut bytes = Vec::new();
        self.reader.by_ref().take(count.into()).read_to_end(&mut bytes)?;
        if bytes.len() == count as usize { Ok(bytes) } else { Err(damaged()) }
    }

    fn decode<const N: usize, T>(
        &self,
        bytes: &[u8],
        from_little_endian: impl Fn([u8; N]) -> T,
    ) -> Result<Vec<T>, Problem> {
        let mut values = Vec::new();
        memory::reserve(&mut values, bytes.len() / N)?;
        values.extend(bytes.as_chunks().0.iter().copied().map(|mut value: [u8; N]| {
            if self.is_big_endian {
                value.reverse();
            }
            from_little_endian(value)
        }));
        Ok(values)
    }

    fn word(&mut self) -> Result<u32, Problem> {
        let bytes = self.bytes(4)?;
        Ok(self.decode(&bytes, u32::from_le_bytes)?[0])
    }

    /// The type and the bytes of the next element, which holds at `most` so many.
    fn next(&mut self, most: u64) -> Result<(u32, Vec<u8>), Problem> {
        // Up to four bytes may share eight with their tag, whose upper half is then their count.
        let tag = self.word()?;
        let (length, unit) = if tag >> 16 == 0 { (self.word()?, 8) } else { (tag >> 16, 4) };
        if u64::from(length) > most {
            return Err(damaged());
        }
        let bytes = self.bytes(length)?;
        let padding = length.wrapping_neg() % unit;
        io::copy(&mut self.reader.by_ref().take(padding.into()), &mut io::sink())?;
        Ok((tag & 0xffff, bytes))
    }

    fn words(&mut self) -> Result<Vec<u32>, Problem> {
        let (_, bytes) = self.next(MAX_HEADING_BYTES)?;
        self.decode(&bytes, u32::from_le_bytes)
    }
}
