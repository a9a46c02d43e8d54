//! Linear algebra for low-rank recovery, on [`faer`].
//!
//! - [`thin_svd`] and [`symmetric_eigen`] decompose a dense matrix.
//! - [`partial_svd`] finds the leading singular triplets of any [`LinearMap`], from products alone.
//! - [`Panel`] holds a tall, thin factor in the layout that the SIMD kernels read.
//! - [`Lines`] (a sparse pattern) and [`Systems`] (small normal equations, eight at a time) are
//!   those kernels. They pick AVX-512, AVX2 or portable code when the program runs.
//!
//! Work is split by the size of the problem, never by the number of threads, so results do not
//! depend on the thread count, except for the last digits of large dense decompositions.
//!
//! ```
//! use lr_linalg::{SvdOptions, faer::Mat, partial_svd};
//!
//! let a = Mat::from_fn(300, 200, |i, j| if i == j { 1.0 / (1 + i) as f64 } else { 0.0 });
//! let top = partial_svd(&a, 3, &SvdOptions::default())?;
//! assert!((top.s[2] - 1.0 / 3.0).abs() < 1e-12);
//! # Ok::<(), lr_linalg::Error>(())
//! ```

#[macro_use]
mod simd;
#[macro_use]
mod panel;

mod decompose;
mod dense;
mod equations;
mod krylov;
mod leading;
mod lines;
mod map;
mod moments;
mod narrow;
mod normal;
mod orthonormal;
mod overlap;
mod partial;
mod random;
mod ridge;
mod serial;
mod sparse;
mod spectral;
pub mod strips;
mod systems;
pub mod vector;

pub use decompose::{Eigen, Qr, Svd, symmetric_eigen, thin_qr, thin_svd};
pub use dense::{multiply_into, prepare_products, product};
pub use equations::{Equations, PackedEquations, Visit, batches};
pub use faer;
pub use leading::leading_right;
pub use lines::{Block, Lines, split_mut};
pub use map::{Deflated, LinearMap, Transposed};
pub use normal::Regression;
pub use orthonormal::orthonormalize;
pub use panel::{Panel, Rows};
pub use partial::{PartialSvd, SvdOptions, partial_svd};
pub use random::{Rng, gaussian, normal, sample_indices, stream};
pub use simd::{LANES, Lane, instruction_set, prefetch, vectorized};
pub use spectral::{spectral_norm, spectral_norm_bound};
pub use systems::Systems;

/// Why a decomposition failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The input holds NaN or an infinity.
    #[error("the matrix holds a value that is not finite")]
    NotFinite,
    /// An iteration ran out of rounds.
    #[error("the decomposition of a {rows} x {cols} matrix did not converge")]
    NotConverged {
        /// Rows of the input.
        rows: usize,
        /// Columns of the input.
        cols: usize,
    },
    /// The matrix does not have that many singular values.
    #[error("rank {rank} is outside the range 1 to {most}")]
    Rank {
        /// The number asked for.
        rank: usize,
        /// The shorter side of the matrix.
        most: usize,
    },
}
