//! The `lr` program, run as a user runs it.

mod fills;
mod limits;
mod models;
mod real_data;
mod refusals;
mod support;
mod svd;
