//! Sensing, from linear measurements to a matrix.

mod assess;
mod judge;
mod solve;
mod units;

use lr_core::{Control, Factored, Operator, Problem, Sensing, Squared, check_lambda, check_rank};
use lr_nonconvex::Structure;

use crate::method::Task;
use crate::{Bounds, Center, Error, Loss, Method, Settings, Summary, footprint};
use units::Units;

/// The `m × n` matrices that a step holds beside the operator: the least that fits were seen to use.
const WORKING_MATRICES: f64 = 3.0;

/// A recovered matrix, and how far to trust it.
#[derive(Clone, Debug)]
#[must_use = "the summary says whether the matrix can be trusted"]
pub struct Recovery {
    /// The estimate. `x.to_dense()` is the whole matrix.
    pub x: Factored,
    /// The measurements that a robust fit took for outliers, in rising order.
    pub outliers: Option<Vec<usize>>,
    /// The `‖x − X‖ / ‖X‖` to expect of a fit with no penalty, if its misfit is noise.
    pub relative_error: Option<f64>,
    /// The status, figures and warnings. `train_rmse` leaves the outliers out.
    pub summary: Summary,
}

/// A checked problem, in the solvers' units.
struct Posed<'a> {
    problem: Problem<'a>,
    /// The same operator, with each matrix whole.
    dense: &'a Sensing,
    settings: &'a Settings,
    structure: Structure,
    robust: bool,
    lambda: f64,
}

/// Recovers a low-rank `X` from `data[i] ≈ ⟨Aᵢ, X⟩`, at any scale of either.
///
/// | Settings | Problem |
/// |-|-|
/// | none | the lowest rank that fits, ignoring outliers; exact if the other measurements are |
/// | `rank`, `psd` | the same, among such matrices |
/// | [`Loss::Squared`] | the same, taking no measurement for an outlier |
/// | `lambda` | the minimum of `½‖𝒜(X) − y‖² + λ‖X‖*`, among matrices of any `rank` and `psd` given |
///
/// ```
/// use lr_fit::{Control, Sensing, Settings, sense};
///
/// // X₁₁ = 1, X₁₂ = 2, X₂₁ = 3 and X₁₁ + X₂₂ = 7.
/// let a = [[1., 0., 0., 0.], [0., 1., 0., 0.], [0., 0., 1., 0.], [1., 0., 0., 1.]];
/// let operator = Sensing::new((2, 2), a.concat())?;
/// let found = sense(&operator, &[1., 2., 3., 7.], &Settings::default(), &Control::default())?;
/// assert!((found.x.at(1, 1) - 6.0).abs() < 1e-6);
/// # Ok::<(), lr_fit::Error>(())
/// ```
pub fn sense(
    operator: &Sensing,
    data: &[f64],
    settings: &Settings,
    control: &Control,
) -> Result<Recovery, Error> {
    Problem { operator, data, loss: &Squared }.check()?;
    check(operator.shape(), data, settings)?;
    control.check()?;
    let robust = match settings.method {
        Method::Auto => {
            settings.loss.map_or(settings.lambda.is_none(), |loss| loss == Loss::Robust)
        }
        method => method.is_robust(),
    };
    let is_blank =
        |index: usize| operator.matrix(index).row_iter().all(|row| row.iter().all(|&a| a == 0.0));
    let kept: Vec<usize> = (0..data.len()).filter(|&index| !is_blank(index)).collect();
    if robust && (1..data.len()).contains(&kept.len()) {
        return sense_from(&kept, operator, data, settings, control);
    }
    // On a worker of the pool, parallel steps start without waking the calling thread each time.
    rayon::scope(|_| {
        let units = Units::of(operator, data, robust)?;
        // The packed triangles of `psd` are half a copy.
        let copies = f64::from(units.copies_operator()) + if settings.psd { 0.5 } else { 0.0 };
        check_memory(operator, copies, settings)?;
        let (dense, data) = (units.operator(operator)?, units.data(data));
        let packed = settings.psd.then(|| dense.symmetric()).transpose()?;
        let operator = packed.as_ref().map_or(&*dense as &dyn Operator, |packed| packed);
        let structure = match settings.psd {
            true => Structure::Psd,
            false if settings.is_automatic() && is_symmetric(&dense) => Structure::Symmetric,
            false => Structure::General,
        };
        let lambda = units.penalty(settings.lambda.unwrap_or(0.0));
        let problem = Problem { operator, data: &data, loss: &Squared };
        let posed = Posed { problem, dense: &dense, settings, structure, robust, lambda };
        let (solved, structure) = posed.solve(control)?;
        posed.assess(solved, structure, &units, control)
    })
}

/// Recovers from the `kept` measurements alone. A matrix of zeros matches any `X`, so a robust fit
/// must not count it as a witness.
fn sense_from(
    kept: &[usize],
    operator: &Sensing,
    data: &[f64],
    settings: &Settings,
    control: &Control,
) -> Result<Recovery, Error> {
    check_memory(operator, kept.len() as f64 / data.len() as f64, settings)?;
    let (rows, cols) = operator.shape();
    let values =
        kept.iter().flat_map(|index| &operator.values()[index * rows * cols..][..rows * cols]);
    let operator = Sensing::new((rows, cols), values.copied().collect())?;
    let data: Vec<f64> = kept.iter().map(|&index| data[index]).collect();
    let mut found = sense(&operator, &data, settings, control)?;
    found.outliers.iter_mut().flatten().for_each(|index| *index = kept[*index]);
    Ok(found)
}

/// Symmetric measurement matrices see only the symmetric part of `X`.
fn is_symmetric(operator: &Sensing) -> bool {
    (0..operator.count()).map(|index| operator.matrix(index)).all(|a| a == a.transpose())
}

/// Refuses a fit that cannot hold the operator, these further `copies` of it, and its own work.
fn check_memory(operator: &Sensing, copies: f64, settings: &Settings) -> Result<(), Error> {
    let (rows, cols) = operator.shape();
    let matrices = (1.0 + copies) * operator.count() as f64 + WORKING_MATRICES;
    let bytes = matrices * (rows * cols * size_of::<f64>()) as f64;
    footprint::check((rows, cols), settings.rank, 0.0, bytes)
}

fn check((rows, cols): (usize, usize), data: &[f64], settings: &Settings) -> Result<(), Error> {
    if let Some(at) = data.iter().position(|value| !value.is_finite()) {
        return Err(Error::Mismatch(format!("y[{at}] is {}, not a finite number", data[at])));
    }
    settings.rank.map_or(Ok(()), |rank| check_rank(rank, (rows, cols)))?;
    settings.lambda.map_or(Ok(()), check_lambda)?;
    settings.check_method(Task::Sense)?;
    let refusal = if settings.psd && rows != cols {
        format!("--psd needs a square matrix, but this one is {rows} × {cols}")
    } else if settings.is_penalized() && settings.loss == Some(Loss::Robust) {
        "--lambda states a least-squares problem, and takes no --loss robust".into()
    } else if settings.center != Center::None
        || settings.scale
        || settings.bounds != Bounds::default()
    {
        "--center, --scale and --bounds are for completion, not sensing".into()
    } else {
        return Ok(());
    };
    Err(Error::Settings(refusal))
}
