//! The range in which estimates must lie.

use lr_core::Entries;

use crate::Error;
use crate::summary::counted;

/// A range to which every estimate is clipped. The default is the whole line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    low: f64,
    high: f64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { low: f64::NEG_INFINITY, high: f64::INFINITY }
    }
}

impl Bounds {
    /// Either end may be infinite, and `low` must be below `high`.
    pub fn new(low: f64, high: f64) -> Result<Self, Error> {
        if low < high {
            return Ok(Self { low, high });
        }
        Err(Error::Settings(format!("--bounds {low} {high}: LOW must be a number below HIGH")))
    }

    /// The lower end and the upper.
    pub fn ends(self) -> [f64; 2] {
        [self.low, self.high]
    }

    pub(crate) fn clip(self, value: f64) -> f64 {
        value.clamp(self.low, self.high)
    }

    /// The bounds that clip as these and then `outer` do, or `outer` if the two do not overlap.
    pub(crate) fn within(self, outer: Self) -> Self {
        let [low, high] = self.ends().map(|end| outer.clip(end));
        Self::new(low, high).unwrap_or(outer)
    }

    /// A warning if known cells contradict the bounds.
    pub(crate) fn warning(self, entries: &Entries) -> Option<String> {
        self.warning_of(self.outside(entries))
    }

    /// The number of known cells that contradict the bounds, and the first of them.
    pub(crate) fn outside(self, entries: &Entries) -> Option<(usize, f64)> {
        let range = self.low..=self.high;
        let mut outside = entries.values().iter().filter(|value| !range.contains(value));
        let example = *outside.next()?;
        Some((1 + outside.count(), example))
    }

    pub(crate) fn warning_of(self, outside: Option<(usize, f64)>) -> Option<String> {
        let (Self { low, high }, (count, example)) = (self, outside?);
        Some(format!(
            "the bounds {low} to {high} leave out {}, such as {example}; known cells stay as they are",
            counted(count, "known cell")
        ))
    }
}
