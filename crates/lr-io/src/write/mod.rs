//! Results on their way to disk.

pub(crate) mod fields;
mod filled;
pub(crate) mod output;
pub(crate) mod table;
