//! The experiments of Ang (2020) and Zhu (2019), and the engine that sweeps them.
//!
//! An [`Experiment`] names its [`Parameter`]s and gives three functions: one run at a [`Point`] of
//! the grid, the [`Figure`] of all rows, and the [`Claim`]s that they bear on. To add one, write a
//! file in `src/catalogue/` and name it in that folder's `mod.rs`.

mod catalogue;
mod engine;
mod figure;
mod grey;

pub use catalogue::CATALOGUE;
pub use engine::{Claim, Expected, Experiment, Finished, Options, Outcome, Parameter, Plan};
pub use engine::{Point, Table, plan};
pub use figure::{Chart, Figure, Panel, Scale, Stroke};
pub use grey::Grey;
