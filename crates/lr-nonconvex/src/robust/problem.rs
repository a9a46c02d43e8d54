//! The ℓ1 objective and its subgradient.

use lr_core::{Absolute, Error, Factored, Operator, Problem, RobustLoss, Squared};
use lr_core::{check_lambda, check_rank, median_size};
use lr_linalg::{stream, vector};

use super::form::{Form, add_imbalance, imbalance, ratio};

/// `λ_b` for an operator of gain 1. It gives the best sharpness bound at 30% outliers.
const BALANCE: f64 = 0.16;
/// An imbalance below this share of `‖Z‖²` is rounding, and has no direction.
const BALANCED: f64 = 1e-14;
/// The gain is read from a random matrix of this rank, whose entries are nearly Gaussian.
const PROBE_RANK: usize = 8;

/// `f(Z) = ‖𝒜(X) − y‖₁ / N`, plus `λ_b·‖UᵀU − VᵀV‖` in the rectangular form.
#[derive(Clone, Copy)]
pub struct RobustProblem<'a> {
    pub(super) operator: &'a dyn Operator,
    pub(super) data: &'a [f64],
    pub(super) form: Form,
    pub(super) balance: f64,
    pub(super) gain: f64,
    /// The size of a measured value, whatever the outliers.
    pub(super) typical: f64,
}

impl<'a> RobustProblem<'a> {
    /// Checks the data, and sets `λ_b` to 0.16 times the [`gain`](Self::gain).
    ///
    /// For dense measurements of a PSD matrix, [`lr_core::Sensing::symmetric`] halves the work.
    pub fn new(operator: &'a dyn Operator, data: &'a [f64], form: Form) -> Result<Self, Error> {
        let plain = Problem { operator, data, loss: &Squared };
        plain.check()?;
        if let Some(index) = data.iter().position(|value| !value.is_finite()) {
            return Err(Error::MeasurementNotFinite { index, value: data[index] });
        }
        let (rows, cols) = operator.shape();
        if form == Form::Psd && rows != cols {
            return Err(Error::Count { what: "columns", expected: rows, given: cols });
        }
        let probe = form.gaussian((rows, cols), PROBE_RANK, &mut stream(0, 2));
        let gain = vector::rms(&plain.measure(&probe)) / probe.norm();
        check_positive("the size of the measurement matrices", gain)?;
        Ok(Self {
            operator,
            data,
            form,
            balance: BALANCE * gain,
            gain,
            typical: typical_size(data),
        })
    }

    /// Sets `λ_b`.
    pub fn with_balance(self, balance: f64) -> Result<Self, Error> {
        check_lambda(balance)?;
        Ok(Self { balance, ..self })
    }

    /// The root mean square measurement of a random matrix of norm 1. It is near 1 for N(0, 1)
    /// sensing, and `1/√(mn)` for a mask. Default steps allow for it.
    pub fn gain(&self) -> f64 {
        self.gain
    }

    /// `f`
    pub fn value(&self, x: &Factored) -> f64 {
        let penalty = if self.is_penalised() { imbalance(x).norm_l2() } else { 0.0 };
        self.misfit(&self.measure(x)) + self.balance * penalty
    }

    /// `f`, and a subgradient with respect to `Z`.
    pub fn subgradient(&self, x: &Factored) -> (f64, Factored) {
        let (measured, mut gradient) = self.measure_with_subgradient(x);
        let mut value = self.misfit(&measured);
        if self.is_penalised() {
            let b = imbalance(x);
            let size = b.norm_l2();
            value += self.balance * size;
            if size > BALANCED * self.form.dot(x, x) {
                add_imbalance(&mut gradient, 2.0 * self.balance / size, x, &b);
            }
        }
        (value, gradient)
    }

    fn is_penalised(&self) -> bool {
        self.form == Form::Rectangular && self.balance > 0.0
    }

    /// `𝒜(X)`, and a subgradient of the misfit alone.
    pub(super) fn measure_with_subgradient(&self, x: &Factored) -> (Vec<f64>, Factored) {
        let (mut measured, scratch) = (vec![0.0; self.data.len()], &mut Vec::new());
        let sign = |index: usize, value: f64| Absolute.slope(value - self.data[index]);
        let signs = self.operator.measure_and_adjoint((&x.u, &x.v), &sign, &mut measured, scratch);
        (measured, self.form.pull_back(&*signs, 1.0 / self.count(), x))
    }

    pub(super) fn measure(&self, x: &Factored) -> Vec<f64> {
        Problem { operator: self.operator, data: self.data, loss: &Squared }.measure(x)
    }

    pub(super) fn residuals(&self, measured: &[f64]) -> Vec<f64> {
        measured.iter().zip(self.data).map(|(x, y)| x - y).collect()
    }

    /// `‖measured − y‖₁ / N`
    pub(super) fn misfit(&self, measured: &[f64]) -> f64 {
        Absolute.total(&self.residuals(measured)) / self.count()
    }

    pub(super) fn count(&self) -> f64 {
        self.data.len() as f64
    }

    /// `‖X‖`, as the data suggest. The median of `|N(0, 1)|` is 1/1.4826.
    pub(super) fn expected_norm(&self) -> f64 {
        1.4826 * self.typical / self.gain
    }

    /// The default `μ₀` of the subgradient method, `‖X₀‖ / (2·gain·‖U₀‖₂²)`.
    pub fn first_step(&self, start: &Factored) -> Result<f64, Error> {
        self.check_factors(start)?;
        Ok(ratio(0.5 * start.norm(), self.gain * super::form::squared_spectral_norm(start)?))
    }

    /// Refuses factors that do not suit the problem.
    pub(super) fn check_factors(&self, x: &Factored) -> Result<(), Error> {
        let (rows, cols) = self.operator.shape();
        for (what, expected, given) in [
            ("rows of U", rows, x.u.nrows()),
            ("rows of V", cols, x.v.nrows()),
            ("columns of V", x.width(), x.v.ncols()),
        ] {
            if expected != given {
                return Err(Error::Count { what, expected, given });
            }
        }
        check_rank(x.width(), (rows, cols))?;
        if !x.penalty().is_finite() {
            return Err(lr_linalg::Error::NotFinite.into());
        }
        if self.form == Form::Psd && x.u != x.v {
            let value = (x.u.as_ref() - x.v.as_ref()).norm_l2();
            return Err(Error::Setting {
                name: "‖U − V‖", range: "0 in the PSD form", value
            });
        }
        Ok(())
    }
}

/// The median size, or the mean size where most values are 0.
pub(super) fn typical_size(values: &[f64]) -> f64 {
    let median = median_size(values);
    if median > 0.0 { median } else { Absolute.total(values) / values.len() as f64 }
}

pub(super) fn check_positive(name: &'static str, value: f64) -> Result<f64, Error> {
    let refusal = Error::Setting { name, range: "finite and above 0", value };
    (value > 0.0 && value.is_finite()).then_some(value).ok_or(refusal)
}

/// Refuses a first step or a decay that is out of range.
pub(super) fn check_steps(first: Option<f64>, decay: f64) -> Result<(), Error> {
    first.map(|first| check_positive("the first step", first)).transpose()?;
    let refusal =
        Error::Setting { name: "the decay", range: "above 0 and at most 1", value: decay };
    (decay > 0.0 && decay <= 1.0).then_some(()).ok_or(refusal)
}
