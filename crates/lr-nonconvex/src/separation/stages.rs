//! The fits that the search passed through, and the choice among them when none is exact.

use super::fit::Fit;

/// Up to this many degrees of freedom per cell, a fit cannot shrink its residuals by chance.
const MODEST: f64 = 0.25;
/// The price of a degree of freedom per cell, in the logarithm of the spread. Akaike's criterion
/// would put it at 1; a robust fit also chooses which cells to ignore, and structured outliers
/// such as shadows must not pay for components of their own.
const PRICE: f64 = 6.0;
/// A spectrum fades if the spread falls more slowly than the rank to this power...
const FADING: f64 = 1.2;
/// ...while each batch of components multiplies the rank by at least this.
const WIDENING: f64 = 1.5;
/// Below this many multiplications a sweep, it is cheap to search a fading spectrum for its end.
const CHEAP: usize = 100_000_000;

/// A fit at which the search paused.
#[derive(Clone)]
pub(super) struct Stage {
    pub fit: Fit,
    pub spread: f64,
    /// Degrees of freedom per known cell.
    pub freedom: f64,
    /// Whether the residuals looked like noise.
    pub white: bool,
}

/// The stages so far, by rising rank.
#[derive(Clone, Default)]
pub(super) struct Stages(Vec<Stage>);

impl Stages {
    /// Adds a stage, in place of any that were as wide.
    pub fn push(&mut self, stage: Stage) {
        self.0.retain(|earlier| earlier.fit.rank() < stage.fit.rank());
        self.0.extend((stage.fit.rank() > 0).then_some(stage));
    }

    /// Drops the stages with more than this many degrees of freedom per cell.
    pub fn forget_above(&mut self, freedom: f64) {
        self.0.retain(|stage| stage.freedom <= freedom);
    }

    /// Whether the search is costly and its returns diminish, as under a power law. The returns
    /// rise when a spectrum nears its end.
    pub fn are_fading(&self, known: usize) -> bool {
        let [.., first, second, third] = &self.0[..] else { return false };
        let power = |from: &Stage, to: &Stage| {
            let widening = to.fit.rank() as f64 / from.fit.rank() as f64;
            (widening >= WIDENING).then(|| (from.spread / to.spread).ln() / widening.ln())
        };
        let powers = power(first, second).zip(power(second, third));
        known.saturating_mul(third.fit.rank().pow(2)) > CHEAP
            && powers.is_some_and(|(earlier, later)| later < earlier.min(FADING))
    }

    /// The fit that best trades spread for rank. It is no narrower than the first modest fit
    /// that left only noise.
    pub fn best(&self) -> Option<&Fit> {
        let modest = |stage: &Stage| stage.freedom <= MODEST;
        let first = self.0.iter().position(|stage| stage.white && modest(stage)).unwrap_or(0);
        let cost = |stage: &Stage| stage.spread.ln() + PRICE * stage.freedom;
        let eligible = self.0[first..].iter().filter(|stage| stage.white || modest(stage));
        let best = eligible.min_by(|a, b| cost(a).total_cmp(&cost(b)));
        best.or(self.0.first()).map(|stage| &stage.fit)
    }
}
