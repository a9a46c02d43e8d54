//! Fits of cells that lie on several machines, in blocks of whole rows.
//!
//! [`complete`] runs the usual solvers here, and sends each visit to the cells as a message of plain
//! bytes. A [`Block`] answers it with the usual kernels. The caller supplies the transport, as a
//! [`Cluster`]; the Python package does so with Dask.
//!
//! ```
//! use std::sync::Mutex;
//! use lr_fit::cluster::{Block, Cluster, Reply, complete};
//! use lr_fit::{Control, Entries, Settings, faer::mat};
//! use lr_io::Labels;
//!
//! struct Here(Vec<Mutex<Block>>);
//!
//! impl Cluster for Here {
//!     fn ask(&self, messages: Vec<Vec<u8>>, _: bool) -> Result<Vec<Reply>, String> {
//!         let pairs = self.0.iter().zip(messages.iter().cycle());
//!         let replies = pairs.map(|(block, message)| block.lock().unwrap().answer(message));
//!         replies.collect::<Result<_, _>>().map_err(|error| error.to_string())
//!     }
//! }
//!
//! let halves = [mat![[1.0, 2.0, 3.0], [2.0, 4.0, f64::NAN]], mat![[3.0, 6.0, 9.0]]];
//! let blocks = halves.map(|half| Mutex::new(Block::new(Entries::from_dense(half.as_ref()).unwrap())));
//! let ids = Labels::numbered(1, 3);
//! let fit = complete(&Here(blocks.into()), &ids, &ids, &Settings::default(), &Control::default())?;
//! assert!((fit.model.predict(1, 2) - 6.0).abs() < 1e-6);
//! # Ok::<(), lr_fit::Error>(())
//! ```

mod block;
mod journal;
mod message;
mod remote;
mod solvers;
mod stated;

use lr_core::{Control, check_lambda, check_rank};
use lr_io::Labels;

pub use self::block::Block;
use self::remote::Remote;
use crate::store::Data;
use crate::table::{Ids, check_ids};
use crate::{Error, Fit, Settings, automatic};

/// What a [`Block`] makes of a message.
pub enum Reply {
    /// The block has missed earlier messages, as a rebuilt one has. [`complete`] sends them again.
    Behind,
    /// An array to add to those of the other blocks.
    Sum(Vec<f64>),
    /// Bytes for [`complete`] to put together with those of the other blocks.
    Part(Vec<u8>),
}

/// Carries messages to [`Block`]s, which together hold consecutive rows and all have every column.
///
/// A message may be delivered twice, and a block may be replaced by a new one of the same cells at
/// any time. All machines must have the same byte order and the same version of this crate.
pub trait Cluster: Sync {
    /// Gives one message to all the blocks, or one to each, and returns their replies in order.
    /// If they are `sums`, any of them may be added up on the way; one that is behind stands for all.
    fn ask(&self, messages: Vec<Vec<u8>>, sums: bool) -> Result<Vec<Reply>, String>;
}

/// Like [`complete`](crate::complete), for the cells of a `cluster` with these ids.
///
/// Of the `settings`, it takes `rank`, `bounds`, `seed`, and `lambda` if there is a `rank` too.
pub fn complete(
    cluster: &dyn Cluster,
    rows: &Labels,
    columns: &Labels,
    settings: &Settings,
    control: &Control,
) -> Result<Fit, Error> {
    let &Settings { rank, lambda, bounds, seed, .. } = settings;
    if *settings != (Settings { rank, lambda, bounds, seed, ..Settings::default() }) {
        let cause = "a fit on several machines takes only --rank, --lambda, --bounds and a seed";
        return Err(Error::Settings(cause.into()));
    } else if rank.is_none() && lambda.is_some() {
        return Err(Error::Settings("on several machines, --lambda needs --rank too".into()));
    }
    lambda.map_or(Ok(()), check_lambda)?;
    control.check()?;
    let (store, census) = Remote::open(cluster, bounds)?;
    let (pattern, ids) = (&census.pattern, Ids { rows, columns });
    check_ids(pattern.shape(), rows, columns)?;
    if pattern.cells() == 0 {
        return Err(lr_core::Error::Empty.into());
    }
    rank.map_or(Ok(()), |rank| check_rank(rank, pattern.shape()))?;
    let data = Data::new(&store, pattern, ids)?;
    let solve = if settings.is_automatic() { automatic::fit_data } else { stated::fit };
    let mut fit = solve(&data, settings, control)?;
    fit.summary.warnings.extend(pattern.warnings_with(ids, census.groups));
    fit.summary.warnings.extend(bounds.warning_of(census.outside));
    fit.model.bounds = bounds;
    Ok(fit)
}
