//! Dense measurement matrices, as an operator.

use faer::{Mat, MatRef};
use lr_linalg::{LinearMap, Panel, product, vector};
use rayon::prelude::*;

use crate::dense_rows::DenseRows;
use crate::{Error, Itemized, Operator, Patch};

/// `𝒜(X)ᵢ = ⟨Aᵢ, X⟩` for dense `m × n` matrices `Aᵢ`.
#[derive(Clone, Debug)]
pub struct Sensing {
    shape: (usize, usize),
    rows: DenseRows,
}

impl Sensing {
    /// Takes over `values`, which lists the matrices one after another, each row by row: a C array
    /// of shape `count × m × n`.
    pub fn new(shape: (usize, usize), values: Vec<f64>) -> Result<Self, Error> {
        let (length, given) = (shape.0.saturating_mul(shape.1), values.len());
        if length == 0 || given == 0 {
            return Err(Error::Empty);
        }
        if given % length != 0 {
            let (what, expected) = ("measurement matrix entries", given.next_multiple_of(length));
            return Err(Error::Count { what, expected, given });
        }
        if !vector::max_abs(&values).is_finite() {
            let place = values.iter().take_while(|value| value.is_finite()).count();
            let (index, cell) = (place / length, place % length);
            let (row, col) = (cell / shape.1, cell % shape.1);
            return Err(Error::MatrixNotFinite { index, row, col, value: values[place] });
        }
        Ok(Self { shape, rows: DenseRows { values, length } })
    }

    /// `Aᵢ`
    pub fn matrix(&self, index: usize) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(self.rows.row(index), self.shape.0, self.shape.1)
    }

    /// The `count × mn` matrix whose row `i` is `Aᵢ`, row by row.
    pub fn stacked(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.rows.values, self.count(), self.rows.length)
    }

    /// The values, as given to [`new`](Self::new).
    pub fn values(&self) -> &[f64] {
        &self.rows.values
    }

    /// The operator of the matrices `(Aᵢ + Aᵢᵀ)/2`, which must be square. It measures a symmetric
    /// `X` as this one does, and reads half as much.
    pub fn symmetric(&self) -> Result<SymmetricSensing, Error> {
        let (side, given) = self.shape;
        if side != given {
            return Err(Error::Count { what: "columns", expected: side, given });
        }
        let length = side * (side + 1) / 2;
        let mut values = vec![0.0; self.count() * length];
        values.par_chunks_mut(length).enumerate().for_each(|(index, packed)| {
            pack(self.matrix(index), |_| 0.5, packed);
        });
        Ok(SymmetricSensing { side, rows: DenseRows { values, length } })
    }

    fn flatten(&self, u: &Panel, v: &Panel) -> Vec<f64> {
        let transposed = product(v.as_ref(), u.as_ref().transpose());
        (0..self.shape.0).map(|i| transposed.col_as_slice(i)).collect::<Vec<_>>().concat()
    }

    fn unflatten(&self, flat: &[f64]) -> Mat<f64> {
        MatRef::from_row_major_slice(flat, self.shape.0, self.shape.1).to_owned()
    }
}

impl Itemized for Sensing {
    fn patch(&self, index: usize) -> Patch<'_> {
        Patch { corner: (0, 0), values: self.matrix(index) }
    }
}

/// Symmetric measurement matrices, each stored as one triangle. See [`Sensing::symmetric`].
#[derive(Clone, Debug)]
pub struct SymmetricSensing {
    side: usize,
    rows: DenseRows,
}

impl SymmetricSensing {
    /// The `count × n(n + 1)/2` matrix whose row `i` is the lower triangle of `Aᵢ`, row by row.
    pub fn stacked(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.rows.values, self.count(), self.rows.length)
    }

    fn flatten(&self, u: &Panel, v: &Panel) -> Vec<f64> {
        let (x, mut packed) =
            (product(u.as_ref(), v.as_ref().transpose()), vec![0.0; self.rows.length]);
        pack(x.as_ref(), |diagonal| if diagonal { 0.5 } else { 1.0 }, &mut packed);
        packed
    }

    fn unflatten(&self, packed: &[f64]) -> Mat<f64> {
        Mat::from_fn(self.side, self.side, |i, j| packed[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)])
    }
}

/// Writes the lower triangle of `a + aᵀ`, each entry times `factor(is on the diagonal)`.
fn pack(a: MatRef<'_, f64>, factor: impl Fn(bool) -> f64, packed: &mut [f64]) {
    for i in 0..a.nrows() {
        for (j, out) in packed[i * (i + 1) / 2..][..=i].iter_mut().enumerate() {
            *out = factor(i == j) * (a[(i, j)] + a[(j, i)]);
        }
    }
}

/// Both operators are [`DenseRows`] between their own `flatten` and `unflatten`.
macro_rules! dense_operator {
    ($name:ty, $shape:expr) => {
        impl Operator for $name {
            fn shape(&self) -> (usize, usize) {
                $shape(self)
            }

            fn count(&self) -> usize {
                self.rows.count()
            }

            fn measure(&self, u: &Panel, v: &Panel, out: &mut [f64]) {
                self.rows.apply(&self.flatten(u, v), out);
            }

            fn adjoint<'a>(&'a self, z: &'a [f64]) -> Box<dyn LinearMap + 'a> {
                Box::new(self.unflatten(&self.rows.apply_transpose(z)))
            }

            fn measure_and_adjoint<'a>(
                &'a self,
                (u, v): (&Panel, &Panel),
                slope: &(dyn Fn(usize, f64) -> f64 + Sync),
                measured: &mut [f64],
                _: &'a mut Vec<f64>,
            ) -> Box<dyn LinearMap + 'a> {
                let sum = self.rows.apply_both(&self.flatten(u, v), slope, measured);
                Box::new(self.unflatten(&sum))
            }
        }
    };
}

dense_operator!(Sensing, |full: &Sensing| full.shape);
dense_operator!(SymmetricSensing, |half: &SymmetricSensing| (half.side, half.side));
