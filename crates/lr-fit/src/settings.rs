//! What the caller may choose.

use crate::choice::named_choice;
use crate::{Bounds, Loss, Method};

/// The choices for [`complete`](crate::complete). Messages call them by the `lr` command's flags.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// The most components.
    pub rank: Option<usize>,
    /// `λ` in `½ Σ (X − M)² + λ‖X‖*`, in the units of the data after centring and scaling.
    pub lambda: Option<f64>,
    /// The solver.
    pub method: Method,
    /// How a misfit is charged. `None` leaves it to the method, and else to the task.
    pub loss: Option<Loss>,
    /// Whether the matrix is symmetric and positive semidefinite.
    pub psd: bool,
    /// The order in which an incremental method takes the measurements.
    pub order: Order,
    /// Which means to subtract before the fit.
    pub center: Center,
    /// Whether to divide each column by its root mean square, after centring.
    pub scale: bool,
    /// Where a named factored method begins.
    pub start: Start,
    /// The range to which estimates are clipped, after the fit.
    pub bounds: Bounds,
    /// Seeds every random choice.
    pub seed: u64,
}

impl Settings {
    /// Whether the problem is left to the fit: no penalty, method or `psd` is given.
    pub(crate) fn is_automatic(&self) -> bool {
        let has_automatic_fit = self.loss_recipe().is_none() || self.is_binary();
        self.method == Method::Auto && self.lambda.is_none() && !self.psd && has_automatic_fit
    }

    pub(crate) fn is_penalized(&self) -> bool {
        self.lambda.is_some_and(|lambda| lambda > 0.0)
    }
}

named_choice! {
    /// Means to subtract before a fit, and add back after it.
    Center {
        /// The data as given.
        #[default]
        None = "none",
        /// The mean of all known cells.
        Mean = "mean",
        /// Each row's mean.
        Rows = "rows",
        /// Each column's mean.
        Columns = "columns",
        /// The row and column offsets whose sums fit the known cells best.
        Both = "both",
    }
}

named_choice! {
    /// The first factors of a textbook method.
    Start {
        /// From the leading singular vectors of the data.
        #[default]
        Spectral = "spectral",
        /// Small and random.
        Random = "random",
    }
}

named_choice! {
    /// The order of the measurements within an epoch.
    Order {
        /// As given.
        Cyclic = "cyclic",
        /// A new permutation each time.
        #[default]
        Shuffled = "shuffled",
        /// Drawn with replacement.
        Random = "random",
    }
}
