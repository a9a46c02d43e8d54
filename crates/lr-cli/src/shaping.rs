//! Options that shape the model, whatever its penalty.

use anyhow::Result;
use clap::Args;
use lr_fit::{Bounds, Center, Settings};

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct Shaping {
    /// Use at most this many components
    #[arg(long, value_name = "R")]
    rank: Option<usize>,
    /// Subtract means first: none, mean, rows, columns or both
    #[arg(long, value_name = "HOW", default_value = "none")]
    center: Center,
    /// Divide each column by its root mean square, after centring
    #[arg(long)]
    scale: bool,
    /// Clip every estimate to this range; an end may be -inf or inf
    #[arg(long, num_args = 2, value_names = ["LOW", "HIGH"], allow_hyphen_values = true, action = clap::ArgAction::Set)]
    bounds: Vec<f64>,
}

impl Shaping {
    pub fn settings(&self, seed: u64) -> Result<Settings> {
        let bounds = match self.bounds[..] {
            [low, high] => Bounds::new(low, high)?,
            _ => Bounds::default(),
        };
        let Self { rank, center, scale, .. } = *self;
        Ok(Settings { rank, center, scale, bounds, seed, ..Settings::default() })
    }
}
