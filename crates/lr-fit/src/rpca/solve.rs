//! Runs the robust solver that the settings name.

use lr_convex::{Alm, Apg, Pursuit};
use lr_core::faer::MatRef;
use lr_core::{Control, Entries, Factored, Report, run};
use lr_io::limits::MAX_CELLS;
use lr_nonconvex::Separation;

use super::cells::Cells;
use crate::{Error, Method, Settings, solve};

/// Outliers are cut down to this many typical cells, which changes no robust fit and keeps their
/// squares in range.
const LARGEST: f64 = 1e30;

/// What a solver leaves behind, in the units that it was given.
pub(super) struct Solved {
    pub x: Factored,
    pub report: Report,
    /// The standard deviation of the noise, if the method has its own idea of it.
    pub noise: Option<f64>,
    /// The weight of the sparse part, for a convex method.
    pub lambda: Option<f64>,
    /// The most rank that the search could reach, if it came near that.
    pub rank_cap: Option<usize>,
    /// Whether the solver found the outliers too many.
    pub is_overrun: bool,
    /// The rows, and the columns, in which they were.
    pub lost_lines: [Vec<usize>; 2],
}

impl Solved {
    fn new(x: Factored, report: Report, noise: Option<f64>) -> Self {
        Self {
            x,
            report,
            noise,
            lambda: None,
            rank_cap: None,
            is_overrun: false,
            lost_lines: Default::default(),
        }
    }
}

/// Fits `cells`, of which none is larger than `largest`, with each column divided by its unit.
pub(super) fn solve(
    cells: Cells,
    units: &[f64],
    largest: f64,
    settings: &Settings,
    control: &Control,
) -> Result<Solved, Error> {
    let Settings { method, rank, seed, .. } = *settings;
    let scaled = |j: usize, value: f64| (value / units[j]).clamp(-LARGEST, LARGEST);
    let is_ready = largest <= LARGEST && units.iter().all(|&unit| unit == 1.0);
    let (rows, cols) = cells.shape();
    match (method, cells) {
        (Method::Alm | Method::Apg, Cells::Dense(matrix)) if is_ready => {
            pursue(matrix, settings, control)
        }
        (Method::Alm | Method::Apg, _) => {
            check_dense(cells.shape(), method)?;
            pursue(MatRef::from_row_major_slice(&cells.copy(scaled), rows, cols), settings, control)
        }
        _ if method != Method::Auto => {
            descend(&cells.entries()?.map(|_, j, value| scaled(j, value)), settings, control)
        }
        (_, Cells::Dense(matrix)) if is_ready => {
            separate(Separation::dense(matrix, rank, seed)?, control)
        }
        (_, Cells::Dense(_)) => {
            let copy = cells.copy(scaled);
            separate(
                Separation::dense(MatRef::from_row_major_slice(&copy, rows, cols), rank, seed)?,
                control,
            )
        }
        (_, Cells::Listed(entries)) if is_ready => {
            separate(Separation::new(entries, rank, seed)?, control)
        }
        (_, Cells::Listed(entries)) => separate(
            Separation::new(&entries.map(|_, j, value| scaled(j, value)), rank, seed)?,
            control,
        ),
    }
}

fn check_dense((rows, cols): (usize, usize), method: Method) -> Result<(), Error> {
    /// The convex methods keep this many dense arrays, and the data counts as one.
    const ARRAYS: u64 = 5;
    if (rows as u64).saturating_mul(cols as u64) <= MAX_CELLS / ARRAYS {
        let bytes = ARRAYS as f64 * (rows * cols * size_of::<f64>()) as f64;
        return crate::footprint::check((rows, cols), None, 0.0, bytes);
    }
    Err(Error::Settings(format!(
        "--method {} stores every cell, and {rows} × {cols} is too many; use --method auto",
        method.name()
    )))
}

fn separate(mut solver: Separation, control: &Control) -> Result<Solved, Error> {
    let report = run(&mut solver, control)?;
    let solved = Solved::new(solver.estimate(), report, Some(solver.noise()));
    Ok(Solved {
        rank_cap: solver.rank_cap(),
        is_overrun: solver.is_overrun(),
        lost_lines: solver.lost_lines().clone(),
        ..solved
    })
}

fn pursue(
    matrix: MatRef<'_, f64>,
    settings: &Settings,
    control: &Control,
) -> Result<Solved, Error> {
    let problem = Pursuit::new(matrix)?.seed(settings.seed);
    let lambda = Some(problem.lambda());
    let (report, x) = if settings.method == Method::Alm {
        let mut solver = Alm::new(problem)?;
        (run(&mut solver, control)?, solver.estimate())
    } else {
        let mut solver = Apg::new(problem)?;
        (run(&mut solver, control)?, solver.estimate())
    };
    // Pursuit leaves no room for noise: all that is not low-rank is an outlier.
    Ok(Solved { lambda, ..Solved::new(x, report, Some(0.0)) })
}

fn descend(entries: &Entries, settings: &Settings, control: &Control) -> Result<Solved, Error> {
    let solve::Solved { x, report, .. } = solve::solve(entries, settings, 0.0, control)?;
    Ok(Solved::new(x, report, None))
}
