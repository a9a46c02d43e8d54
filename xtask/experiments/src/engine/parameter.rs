//! A setting of an experiment, and the values that it takes.

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Count,
    Number,
    /// One of the words of the full run.
    Choice,
    /// A file or a folder, or nothing.
    Path,
    /// How many times to repeat the grid, with the seeds 0, 1, …
    Seeds,
}

/// A setting, with its values spelled as on the command line.
#[derive(Clone, Copy)]
pub struct Parameter {
    pub(super) name: &'static str,
    pub(super) kind: Kind,
    about: &'static str,
    full: &'static str,
    quick: &'static str,
}

impl Parameter {
    /// A whole number from 1 up. Like any parameter, it takes a list if `full` is one.
    pub const fn count(name: &'static str, full: &'static str, about: &'static str) -> Self {
        Self { name, kind: Kind::Count, about, full, quick: full }
    }

    /// A finite number from 0 up.
    pub const fn number(name: &'static str, full: &'static str, about: &'static str) -> Self {
        Self { kind: Kind::Number, ..Self::count(name, full, about) }
    }

    /// Some of the words in `full`.
    pub const fn choice(name: &'static str, full: &'static str, about: &'static str) -> Self {
        Self { kind: Kind::Choice, ..Self::count(name, full, about) }
    }

    /// A file or folder that the user may name.
    pub const fn path(name: &'static str, about: &'static str) -> Self {
        Self { kind: Kind::Path, ..Self::count(name, "", about) }
    }

    /// `seeds`, the number of random draws at each point.
    pub const fn seeds(full: &'static str) -> Self {
        Self { kind: Kind::Seeds, ..Self::count("seeds", full, "random draws at each point") }
    }

    /// Other values for a quick run.
    #[must_use]
    pub const fn quick(self, quick: &'static str) -> Self {
        Self { quick, ..self }
    }

    /// The distinct values in `given`, or else the defaults.
    pub(super) fn values(&self, given: Option<&str>, quick: bool) -> Result<Vec<Value>> {
        let text = given.unwrap_or(if quick { self.quick } else { self.full });
        if self.kind == Kind::Path {
            return Ok(vec![text.into()]);
        }
        let mut values = Vec::new();
        for word in text.split(',') {
            let value = self.value(word.trim())?;
            if !values.contains(&value) {
                values.push(value);
            }
        }
        let name = self.name;
        ensure!(
            values.len() == 1 || self.full.contains(','),
            "`{name}` takes one value, not a list"
        );
        Ok(values)
    }

    fn value(&self, word: &str) -> Result<Value> {
        let number = word.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let (value, expected) = match self.kind {
            Kind::Number => (number.map(Value::from), "a number from 0 up".into()),
            Kind::Count | Kind::Seeds => {
                let count = number.filter(|&n| n >= 1.0 && n == f64::from(n as u32));
                (
                    count.map(|n| Value::from(n as u32)),
                    format!("a whole number from 1 to {}", u32::MAX),
                )
            }
            Kind::Choice | Kind::Path => {
                let known = self.full.split(',').find(|&known| known == word);
                (known.map(Value::from), format!("one of {}", self.full.replace(',', ", ")))
            }
        };
        value.with_context(|| format!("`{}` must be {expected}, not `{word}`", self.name))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:<34} {}", format!("{}={}", self.name, self.full), self.about)?;
        if self.quick == self.full { Ok(()) } else { write!(out, " (quick: {})", self.quick) }
    }
}
