//! Results on their way to disk.

mod converted;
pub(crate) mod fields;
pub(crate) mod filled;
pub(crate) mod output;
pub(crate) mod table;
