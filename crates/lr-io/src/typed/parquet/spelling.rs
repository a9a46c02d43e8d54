//! A Parquet file's rows, spelt only as they are read, so that a long list is never held as text.

use std::io::{self, Read};

use bytes::Bytes;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::column::{self, Cursor};
use crate::Problem;
use crate::typed::{decode, transcript::Transcript};

/// The rows that are decoded at a time: enough to repay a call, and few enough for a wide table.
const BATCH_ROWS: usize = 256;

pub(super) struct Spelling {
    file: SerializedFileReader<Bytes>,
    /// The file's column for each field.
    order: Vec<usize>,
    transcript: Transcript,
    /// How many of the transcript's bytes have been read.
    taken: usize,
    next_group: usize,
    /// The columns of the row group at hand, and the rows that they have left.
    cursors: Vec<Box<dyn Cursor>>,
    rows_left: usize,
}

impl Spelling {
    /// The rows follow whatever `transcript` holds.
    pub fn new(
        file: SerializedFileReader<Bytes>,
        order: Vec<usize>,
        transcript: Transcript,
    ) -> Self {
        Self { file, order, transcript, taken: 0, next_group: 0, cursors: Vec::new(), rows_left: 0 }
    }

    /// Spells a batch of rows, unless the file is at its end.
    fn spell_batch(&mut self) -> Result<(), Problem> {
        while self.rows_left == 0 && self.next_group < self.file.num_row_groups() {
            let pages = self.file.get_row_group(self.next_group)?;
            let columns = pages.metadata().schema_descr().columns();
            let open = |&at: &usize| column::open(&columns[at], pages.get_column_page_reader(at)?);
            self.cursors = self.order.iter().map(open).collect::<Result<_, _>>()?;
            self.rows_left = pages.metadata().num_rows() as usize;
            self.next_group += 1;
        }
        let rows = BATCH_ROWS.min(self.rows_left);
        self.rows_left -= rows;
        self.cursors.iter_mut().try_for_each(|cursor| cursor.load(rows))?;
        (0..rows).try_for_each(|_| {
            self.cursors.iter_mut().for_each(|cursor| cursor.spell_next(&mut self.transcript));
            self.transcript.end_row()
        })
    }
}

impl Read for Spelling {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken == self.transcript.bytes.len() {
            self.transcript.bytes.clear();
            self.taken = 0;
            decode(|| self.spell_batch()).map_err(io::Error::other)?;
        }
        let count = (&self.transcript.bytes[self.taken..]).read(buffer)?;
        self.taken += count;
        Ok(count)
    }
}
