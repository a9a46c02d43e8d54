//! The manual's Rust examples, as doctests. `python/tests/test_manual.py` runs the others.
//!
//! A published crate could not hold these, since it cannot reach files outside its own folder.

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
