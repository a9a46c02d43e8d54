//! The solvers for completion, by name.

use lr_convex::{Continuation, ProximalGradient, Svt};
use lr_core::{Certificate, Control, Entries, Factored, Record, Report, run};
use lr_nonconvex::{
    AlternatingMinimization, GradientDescent, Multistart, RankGrowth, random_start, spectral_start,
};

use crate::polish::solve_and_polish;
use crate::settings::named_choice;
use crate::{Error, Settings, Start};

named_choice! {
    /// A solver for completion.
    Method {
        /// The fastest that suits the problem.
        #[default]
        Auto = "auto",
        /// Majorisation-minimisation with acceleration, and with continuation if there is no penalty.
        Mm = "mm",
        /// Ang's majorisation-minimisation as published: a fixed penalty and no acceleration.
        PlainMm = "plain-mm",
        /// Cai, Candès and Shen's singular value thresholding, for noiseless data.
        Svt = "svt",
        /// Gradient descent on the factors.
        Gd = "gd",
        /// Alternating minimisation.
        Altmin = "altmin",
    }
}

impl Method {
    fn suits(self, rank: Option<usize>, lambda: Option<f64>) -> bool {
        let penalized = lambda.is_some_and(|lambda| lambda > 0.0);
        match self {
            Self::Auto => true,
            Self::Mm => rank.is_none(),
            Self::PlainMm => rank.is_none() && penalized,
            Self::Svt => rank.is_none() && !penalized,
            Self::Gd | Self::Altmin => rank.is_some(),
        }
    }

    /// Refuses a method that cannot solve the problem that `rank` and `lambda` pose.
    pub(crate) fn check(self, rank: Option<usize>, lambda: Option<f64>) -> Result<(), Error> {
        if self.suits(rank, lambda) {
            return Ok(());
        }
        let need = match self {
            Self::Gd | Self::Altmin => "needs --rank",
            _ if rank.is_some() => "finds the rank itself, and takes no --rank",
            Self::Svt => "is for noiseless data, and takes no --lambda",
            _ => "needs a --lambda above 0",
        };
        let others =
            Self::ALL.iter().filter(|other| other.suits(rank, lambda)).map(|other| other.name());
        let others = others.collect::<Vec<_>>().join(", ");
        Err(Error::Settings(format!(
            "--method {} {need}; methods for this problem: {others}",
            self.name()
        )))
    }
}

/// What a solver leaves behind.
pub(crate) struct Solved {
    pub x: Factored,
    pub report: Report,
    /// The proof, if the solver made one for `x`.
    pub certificate: Option<Certificate>,
}

/// Runs the method of `settings`, which must suit them, with `lambda` in the units of `entries`.
pub(crate) fn solve(
    entries: &Entries,
    settings: &Settings,
    lambda: f64,
    control: &Control,
) -> Result<Solved, Error> {
    let (problem, seed) = (entries.problem(), settings.seed);
    let start = || match (settings.start, settings.rank.unwrap_or_default()) {
        (Start::Spectral, rank) => spectral_start(&problem, rank, seed),
        (Start::Random, rank) => random_start(&problem, rank, seed),
    };
    macro_rules! solved {
        ($solver:expr) => {{
            let mut solver = $solver;
            let report = run(&mut solver, control)?;
            Solved { x: solver.estimate(), report, certificate: None }
        }};
    }
    let proximal = |solver: ProximalGradient| {
        solve_and_polish(
            solver.seed(seed),
            |s| (s.estimate(), None),
            entries,
            lambda,
            seed,
            control,
        )
    };
    Ok(match settings.method {
        Method::Auto => match settings.rank {
            Some(rank) if lambda == 0.0 => solved!(Multistart::new(entries, rank, seed)?),
            None if lambda > 0.0 => {
                let solver = RankGrowth::new(entries, None, lambda, seed)?;
                let answer = |s: &RankGrowth| (s.estimate(), s.certificate());
                solve_and_polish(solver, answer, entries, lambda, seed, control)?
            }
            rank => solved!(RankGrowth::new(entries, rank, lambda, seed)?),
        },
        Method::Mm if lambda == 0.0 => solved!(Continuation::new(problem)?.seed(seed)),
        Method::Mm => proximal(ProximalGradient::accelerated(problem, lambda)?)?,
        Method::PlainMm => proximal(ProximalGradient::mm(problem, lambda)?)?,
        Method::Svt => solved!(Svt::new(problem)?.seed(seed)),
        Method::Gd => solved!(GradientDescent::new(problem, lambda, start()?)?),
        Method::Altmin => solved!(AlternatingMinimization::new(entries, lambda, start()?)?),
    })
}

/// Adds the steps of a later run to `trace`, counting on from its last step and time.
pub(crate) fn continue_trace(trace: &mut Vec<Record>, later: Vec<Record>) {
    let (steps, time) = (trace.len(), trace.last().map(|last| last.elapsed).unwrap_or_default());
    trace.extend(later.into_iter().map(|record| Record {
        iteration: steps + record.iteration,
        elapsed: time + record.elapsed,
        ..record
    }));
}
