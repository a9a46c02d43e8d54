//! The front door: one call fits a matrix with holes, and says how far to trust the result.
//!
//! [`complete`] prepares the data, picks and runs a solver, and returns a [`Model`] with a
//! [`Summary`]. [`svd`] does the same for the leading singular triplets. Data of any scale is fine.
//!
//! [`inpaint`] fills the holes in an image.
//! [`rpca`] splits a matrix into a low-rank part and outliers, and [`background`] a video.
//!
//! ```
//! use lr_fit::{Control, Entries, Settings, Status, complete, faer::mat};
//!
//! let table = mat![[1.0, 2.0, 3.0], [2.0, 4.0, f64::NAN], [3.0, 6.0, 9.0]];
//! let entries = Entries::from_dense(table.as_ref())?;
//! let settings = Settings { rank: Some(1), lambda: Some(0.0), ..Settings::default() };
//! let fit = complete(&entries, &settings, &Control::default())?;
//! assert_eq!(fit.summary.status, Status::Converged);
//! assert!((fit.model.predict(1, 2) - 6.0).abs() < 1e-6);
//! # Ok::<(), lr_fit::Error>(())
//! ```

mod automatic;
mod background;
mod binary;
mod bounds;
mod choice;
pub mod cluster;
mod complete;
mod error;
mod footprint;
mod groups;
mod holes;
mod inpaint;
mod interval;
mod link;
mod loss;
mod matching;
mod method;
mod model;
mod model_file;
mod path;
mod pattern;
mod penalized;
#[cfg(feature = "plot")]
mod plot;
mod polish;
mod prepare;
mod profile;
mod psd;
mod recommend;
mod row_model;
mod rpca;
mod sense;
mod settings;
mod solve;
mod store;
mod stranded;
mod subset;
mod summary;
mod svd;
mod table;
mod transform;
mod uncertainty;
mod units;
mod verdict;
mod weights;

pub use background::{Layers, Masks, background};
pub use bounds::Bounds;
pub use complete::{Fit, complete};
pub use error::Error;
pub use inpaint::{Pixels, Sample, inpaint, inpaint_image, masked_pixels, transparent_pixels};
pub use interval::{End, Intervals};
pub use loss::Loss;
pub use lr_core::{
    Control, Duplicates, Entries, Factored, Record, Sensing, Status, Triplets, faer,
};
pub use lr_io::Frame;
pub use lr_nonconvex::Verdict;
pub use method::{Method, Task};
pub use model::Model;
pub use path::{LambdaPath, Penalties, lambda_path};
pub use recommend::Recommendation;
pub use rpca::{Observed, Sparse, rpca};
pub use sense::{Recovery, sense};
pub use settings::{Center, Order, Settings, Start};
pub use summary::Summary;
pub use svd::{stored_svd, svd};
pub use table::Table;
pub use transform::Transformed;
