//! A statement, the figure that tests it, and the verdict.

use std::fmt;
use std::ops::RangeInclusive;

use crate::figure::short;

/// What is known of a claim beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// It should hold, and a run in which it does not is a failure.
    Holds,
    /// It does not hold as the paper states it.
    Disputed,
    /// It rests on a clock, so it never fails a run.
    Timed,
}

/// A claim holds if its figure lies in its range.
#[derive(Clone, Debug)]
pub struct Claim {
    /// What is claimed, and by whom.
    pub statement: &'static str,
    /// What is known beforehand.
    pub expected: Expected,
    measure: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
}

impl Claim {
    /// A claim that should hold, and that nothing has tested yet.
    pub fn that(statement: &'static str) -> Self {
        Self {
            statement,
            expected: Expected::Holds,
            measure: "",
            value: f64::NAN,
            range: 0.0..=0.0,
        }
    }

    /// A claim that is known not to hold as stated.
    pub fn disputed(statement: &'static str) -> Self {
        Self { expected: Expected::Disputed, ..Self::that(statement) }
    }

    /// A claim about time.
    pub fn timed(statement: &'static str) -> Self {
        Self { expected: Expected::Timed, ..Self::that(statement) }
    }

    /// It holds if the `measure`, found to be `value`, is in `range`.
    #[must_use]
    pub fn within(self, measure: &'static str, value: f64, range: RangeInclusive<f64>) -> Self {
        Self { measure, value, range, ..self }
    }

    /// It holds if `value ≤ bound`.
    #[must_use]
    pub fn at_most(self, measure: &'static str, value: f64, bound: f64) -> Self {
        self.within(measure, value, f64::NEG_INFINITY..=bound)
    }

    /// It holds if `value ≥ bound`.
    #[must_use]
    pub fn at_least(self, measure: &'static str, value: f64, bound: f64) -> Self {
        self.within(measure, value, bound..=f64::INFINITY)
    }

    /// Whether it held, or `None` if the grid lacks the runs that would test it.
    pub fn held(&self) -> Option<bool> {
        (!self.value.is_nan()).then(|| self.range.contains(&self.value))
    }

    /// Whether it should hold and did not.
    pub fn is_broken(&self) -> bool {
        self.expected == Expected::Holds && self.held() == Some(false)
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let verdict = match (self.held(), self.expected) {
            (None, _) => return write!(out, "  {:<15}{}", "not tested", self.statement),
            (Some(true), _) => "holds",
            (Some(false), Expected::Holds) => "FAILS",
            (Some(false), Expected::Disputed) => "not as stated",
            (Some(false), Expected::Timed) => "not this time",
        };
        let needs = match (*self.range.start(), *self.range.end()) {
            (f64::NEG_INFINITY, high) => format!("at most {}", short(high)),
            (low, f64::INFINITY) => format!("at least {}", short(low)),
            (low, high) => format!("{} to {}", short(low), short(high)),
        };
        writeln!(out, "  {verdict:<15}{}", self.statement)?;
        write!(out, "{:19}{}: {} (needs {needs})", "", self.measure, short(self.value))
    }
}
