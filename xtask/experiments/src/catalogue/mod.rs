//! The experiments, one to a file.

mod geometric;
mod kit;
mod published;

/// Declares each module, and lists its `EXPERIMENT`.
macro_rules! catalogue {
    ($($name:ident,)*) => {
        $(mod $name;)*

        /// Every experiment, in the order of the papers.
        pub const CATALOGUE: &[crate::Experiment] = &[$($name::EXPERIMENT),*];
    };
}

catalogue! {
    mm_toy,
    mm_image,
    convex_vs_factored,
    saddle_escape,
    landscape,
    rip,
    sharpness,
    sgm_steps,
    sgm_rectangular,
    sensing_phase,
    rpca_methods,
    background,
    incremental,
    svt_table,
    alm_table,
    completion_phase,
}
