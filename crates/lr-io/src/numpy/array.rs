//! One array in the .npy format. npyz handles the header; the data moves in bulk.

use std::io::{self, Read, Write};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriterBuilder};

use crate::{Problem, dataset::Dense, limits, memory};

/// NumPy's own limit.
const MAX_HEADER_BYTES: u32 = 10_000;
pub(super) const CHUNK_BYTES: usize = 64 << 10;

/// An array whose header has been read.
pub(crate) struct Array<R> {
    reader: R,
    header: NpyHeader,
    pub element: TypeStr,
    data_bytes: u64,
    /// The same if the file's length bears it out, and otherwise 0.
    backed_bytes: u64,
}

impl<R: Read> Array<R> {
    /// `size` is the length of the whole file, if known.
    pub fn open(mut reader: R, size: Option<u64>) -> Result<Self, Problem> {
        let bytes = header_bytes(&mut reader)?;
        let header = NpyHeader::from_reader(&bytes[..]).map_err(|_| damaged())?;
        let DType::Plain(element) = header.dtype() else { return Err(damaged()) };
        if element.type_char() == TypeChar::Complex {
            return Err(Problem::content("complex arrays are not supported"));
        }
        let data_bytes = header.len().saturating_mul(element.num_bytes().unwrap_or(0) as u64);
        let backed_bytes = size.map_or(0, |_| data_bytes);
        let array = Self { reader, header, element, data_bytes, backed_bytes };
        match size.map(|size| size.saturating_sub(bytes.len() as u64)) {
            Some(held) if held < data_bytes => Err(array.cut_short(held)),
            _ => limits::check_cells(array.header.len()).map(|()| array),
        }
    }

    pub fn shape(&self) -> &[u64] {
        self.header.shape()
    }

    fn cut_short(&self, held: u64) -> Problem {
        let (shape, declared) = (self.shape(), self.data_bytes);
        Problem::content(format!(
            "the shape {shape:?} declares {declared} bytes of data, but only {held} follow"
        ))
    }

    /// Converts each element from its little-endian bytes. Memory is touched only as data arrives.
    pub fn elements<const N: usize, T>(
        mut self,
        mut convert: impl FnMut([u8; N]) -> T,
    ) -> Result<Vec<T>, Problem> {
        let bytes = (self.data_bytes / N as u64) as f64 * size_of::<T>() as f64;
        memory::check(bytes, || format!("an array of shape {:?}", self.shape()))?;
        let (mut elements, mut chunk, mut held) = (Vec::new(), Vec::with_capacity(CHUNK_BYTES), 0);
        memory::expect(&mut elements, self.backed_bytes / N as u64);
        while held < self.data_bytes {
            chunk.clear();
            let wanted = (self.data_bytes - held).min(CHUNK_BYTES as u64);
            let got = self.reader.by_ref().take(wanted).read_to_end(&mut chunk)? as u64;
            held += got;
            if got < wanted {
                return Err(self.cut_short(held));
            }
            let (items, _) = chunk.as_chunks_mut::<N>();
            if self.element.endianness() == Endianness::Big {
                items.iter_mut().for_each(|item| item.reverse());
            }
            memory::reserve(&mut elements, items.len())?;
            elements.extend(items.iter().map(|&item| convert(item)));
        }
        // Archives and gzip compare their checksums only on reaching the end.
        io::copy(&mut self.reader.take(1), &mut io::sink())?;
        Ok(elements)
    }

    pub fn numbers(self) -> Result<Vec<f64>, Problem> {
        self.map_numbers(|number| number)
    }

    /// Converts each element, of any real type, as it is read.
    pub fn map_numbers<T>(self, mut map: impl FnMut(f64) -> T) -> Result<Vec<T>, Problem> {
        macro_rules! read {
            ($kind:ty) => {
                self.elements(|bytes| map(<$kind>::from_le_bytes(bytes) as f64))
            };
        }
        match (self.element.type_char(), self.element.size_field()) {
            (TypeChar::Float, 8) => read!(f64),
            (TypeChar::Float, 4) => read!(f32),
            (TypeChar::Float, 2) => {
                self.elements(|bytes| map(half::f16::from_le_bytes(bytes).into()))
            }
            (TypeChar::Int, 8) => read!(i64),
            (TypeChar::Int, 4) => read!(i32),
            (TypeChar::Int, 2) => read!(i16),
            (TypeChar::Int, 1) => read!(i8),
            (TypeChar::Uint, 8) => read!(u64),
            (TypeChar::Uint, 4) => read!(u32),
            (TypeChar::Uint, 2) => read!(u16),
            (TypeChar::Uint | TypeChar::Bool, 1) => read!(u8),
            _ => Err(Problem::content(format!(
                "arrays of type {} are not supported; save it with .astype(float)",
                self.element
            ))),
        }
    }

    pub fn dense(self) -> Result<Dense, Problem> {
        let &[nrows, ncols] = self.shape() else {
            let (dimensions, shape) = (self.shape().len(), self.shape());
            return Err(Problem::content(format!(
                "a {dimensions}-dimensional array, of shape {shape:?}, is not a matrix"
            )));
        };
        let column_major = self.header.order() == Order::Fortran;
        limits::check_cells(nrows.max(ncols))?;
        Ok(Dense {
            values: self.numbers()?,
            nrows: nrows as usize,
            ncols: ncols as usize,
            column_major,
        })
    }

    /// The values of a 3-dimensional array in C order, whatever its own.
    pub fn stack(self) -> Result<([usize; 3], Vec<f64>), Problem> {
        let &[count, nrows, ncols] = self.shape() else {
            return Err(Problem::content(format!(
                "an array of shape {:?} is not a stack of matrices, count × rows × columns",
                self.shape()
            )));
        };
        let [count, nrows, ncols] = [count, nrows, ncols].map(|len| len as usize);
        let is_reversed = self.header.order() == Order::Fortran;
        let mut values = self.numbers()?;
        if is_reversed {
            let source =
                |at| at / (nrows * ncols) + count * (at / ncols % nrows + nrows * (at % ncols));
            values = (0..values.len()).map(|at| values[source(at)]).collect();
        }
        Ok(([count, nrows, ncols], values))
    }

    /// A single string, or an array of UTF-8 bytes.
    pub fn text(self) -> Result<String, Problem> {
        let text = match (self.element.type_char(), self.element.size_field()) {
            (TypeChar::UnicodeStr, _) => self
                .elements(|bytes| char::from_u32(u32::from_le_bytes(bytes)))?
                .into_iter()
                .collect(),
            (TypeChar::ByteStr, _) | (TypeChar::Uint, 1) => {
                String::from_utf8(self.elements(|[byte]| byte)?).ok()
            }
            _ => None,
        };
        text.ok_or_else(|| Problem::content("the array does not hold text"))
    }
}

fn damaged() -> Problem {
    Problem::content("not a .npy file of plain numbers: its header is damaged or describes records")
}

/// Reads the header, and screens out what would make npyz allocate, recurse or overflow.
fn header_bytes(reader: &mut impl Read) -> Result<Vec<u8>, Problem> {
    let mut bytes = Vec::new();
    reader.take(12).read_to_end(&mut bytes)?;
    let (start, len) = match *bytes.strip_prefix(b"\x93NUMPY").ok_or_else(damaged)? {
        [1, _, a, b, _, _] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => return Err(damaged()),
    };
    if !(2..=MAX_HEADER_BYTES).contains(&len) {
        return Err(damaged());
    }
    reader.take(start as u64 + u64::from(len) - 12).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes[start..]);
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let product: f64 = numbers.map(|digits| digits.parse().unwrap_or(f64::MAX).max(1.0)).product();
    if text.matches(['(', '[', '{']).count() > 2 || product > 1e18 {
        return Err(damaged());
    }
    Ok(bytes)
}

/// Writes the header of a row-major array whose elements have the NumPy type `element`.
pub(crate) fn write_header(
    writer: &mut impl Write,
    element: &str,
    shape: &[usize],
) -> io::Result<()> {
    let dtype = DType::Plain(element.parse().map_err(io::Error::other)?);
    let shape: Vec<_> = shape.iter().map(|&len| len as u64).collect();
    npyz::WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape)
        .writer(writer)
        .write_header_only()?;
    Ok(())
}
