//! Text tables. Bytes become [`pieces`] for the threads, pieces become [`records`], and fields
//! become [`values`]; [`layout`] works out how. The three kinds of table are built on those.

mod formatted;
pub(crate) mod grid;
mod grid_shape;
mod label_words;
pub(crate) mod layout;
pub(crate) mod pairs;
pub(crate) mod pieces;
pub(crate) mod records;
mod swap;
pub(crate) mod totals;
pub(crate) mod triplets;
pub(crate) mod values;
