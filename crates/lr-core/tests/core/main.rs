//! Entries, operators, factored matrices, the driver and the certificate, against dense references.

mod certificate;
mod driver;
mod entries;
mod factored;
mod losses;
mod operators;
mod sensing;
mod support;
