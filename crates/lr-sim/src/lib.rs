//! Seeded problems with a known answer.
//!
//! [`Completion`] draws a whole problem. Its parts are public too: a truth ([`with_spectrum`],
//! [`gaussian_product`]), a mask ([`Pattern`], [`top_up`]) and noisy readings ([`observe`]).
//! Time and memory follow the number of cells and the size of the factors, never `m·n`.
//!
//! [`SensingRecipe`] draws dense measurements instead, and a [`Corruption`] adds outliers to any values.
//! A [`Clip`] is a video with known masks.
//!
//! ```
//! let instance = lr_sim::Completion::new(200, 100, 3, 4000).kappa(10.0).seed(7).draw()?;
//! assert_eq!(instance.entries.len(), 4000);
//! assert!(instance.error(&instance.truth) < 1e-14);
//! # Ok::<(), lr_core::Error>(())
//! ```

mod clip;
mod completion;
mod corrupted;
mod corruption;
mod cover;
mod labels;
mod pattern;
mod sensing;
mod truth;

pub use clip::{Clip, Scene, Shot};
pub use completion::{Completion, Instance, observe};
pub use corrupted::{Corrupted, RobustPca};
pub use corruption::{Corruption, Outliers};
pub use cover::top_up;
pub use pattern::{Cell, Pattern};
pub use sensing::{Ensemble, SensingInstance, SensingRecipe};
pub use truth::{gaussian_product, geometric_spectrum, with_spectrum};

use lr_core::Error;
use lr_linalg::{Rng, stream};

/// One stream for each part of a problem. Solvers count theirs from 0, and sharing one would start
/// them at the truth.
fn streams<const PARTS: usize>(seed: u64) -> [Rng; PARTS] {
    std::array::from_fn(|part| stream(seed, u64::MAX - part as u64))
}

/// Refuses the setting `name` unless it `holds`.
fn require(holds: bool, name: &'static str, range: &'static str, value: f64) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Setting { name, range, value }) }
}

/// Refuses a setting that is negative or not finite.
fn require_size(name: &'static str, value: f64) -> Result<(), Error> {
    require(value >= 0.0 && value.is_finite(), name, "finite and at least 0", value)
}

/// Refuses a shape whose rows or columns a [`Cell`] cannot number.
fn check_shape((rows, cols): (usize, usize)) -> Result<(), Error> {
    for (what, count) in [("rows", rows), ("columns", cols)] {
        require(count > 0, "each side of the matrix", "at least 1", 0.0)?;
        u32::try_from(count).map_err(|_| Error::TooLarge { what, count })?;
    }
    Ok(())
}
