//! Bayesian factorisation by Gibbs sampling.
//!
//! A cell is `uᵢ·vⱼ + aᵢ + bⱼ` plus Gaussian noise, whose precision is a product of one factor for
//! its row and one for its column. Each side's factors and offsets have a Gaussian prior whose
//! mean and covariance are learned too (Salakhutdinov and Mnih 2008). No penalty needs choosing,
//! and spare components shrink away. For labels, only the sign of such a cell is known.

mod average;
mod chain;
mod chances;
mod evidence;
mod features;
mod latent;
mod link;
mod noise;
mod prior;
mod record;
mod sampler;
mod side;
mod spread;

pub use chain::{ChainBlocks, ChainStart, ChainUpdate, LocalChain, RowSums};
pub use evidence::LINE_SUMS;
pub use features::{damped_product, features};
pub use link::BinaryLink;
pub use record::Posterior;
pub use sampler::{Sampler, Sampling};

/// Light work on this many lines outweighs handing it to another thread.
const LINES_PER_TASK: usize = 1024;
