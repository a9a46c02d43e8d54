//! What the caller may choose.

use crate::{Bounds, Method};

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
    pub fn is_automatic(&self) -> bool {
        self.method == Method::Auto && self.lambda.is_none() && !self.psd
    }
}

/// Declares an enum whose variants the command line spells as the given names.
macro_rules! named_choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name on the command line.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|choice| choice.name().eq_ignore_ascii_case(text));
                found.copied().ok_or_else(|| format!("expected one of: {}", [$($text),*].join(", ")))
            }
        }
    };
}
pub(crate) use named_choice;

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
    /// How a misfit is charged.
    Loss {
        /// Half its square.
        #[default]
        Squared = "squared",
        /// So that outliers have little or no effect.
        Robust = "robust",
        /// For labels: minus the log of the probability `1/(1 + exp(−x))` of the label 1.
        Logistic = "logistic",
        /// For labels: the same with the normal distribution function.
        Probit = "probit",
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
