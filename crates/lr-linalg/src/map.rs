//! Matrices known only through their products.

use faer::{Mat, MatRef};

use crate::narrow::Contiguous;
use crate::orthonormal::project_out;
use crate::{LANES, Panel};

/// A matrix `A` that can multiply a block of vectors from either side.
pub trait LinearMap: Sync {
    /// Rows and columns.
    fn shape(&self) -> (usize, usize);

    /// `A·x`
    fn apply(&self, x: &Panel) -> Panel;

    /// `Aᵀ·x`
    fn apply_transpose(&self, x: &Panel) -> Panel;

    /// Roughly the multiply-adds per vector, to weigh products against other work.
    fn work(&self) -> usize {
        let (rows, cols) = self.shape();
        rows.saturating_mul(cols)
    }

    /// `AᵀA·x`. Override it where one pass over the data can do both products.
    fn apply_normal(&self, x: &Panel) -> Panel {
        self.apply_transpose(&self.apply(x))
    }

    /// `AAᵀ·x`, likewise.
    fn apply_transpose_normal(&self, x: &Panel) -> Panel {
        self.apply(&self.apply_transpose(x))
    }
}

impl LinearMap for MatRef<'_, f64> {
    fn shape(&self) -> (usize, usize) {
        (self.nrows(), self.ncols())
    }

    fn apply(&self, x: &Panel) -> Panel {
        assert_eq!(self.ncols(), x.nrows());
        match (x.ncols() <= LANES, Contiguous::new(*self), Contiguous::new(self.transpose())) {
            (true, Some(rows), _) => rows.times(x),
            (true, _, Some(columns)) => columns.transpose_times(x, false),
            _ => Panel::product(*self, x.as_ref()),
        }
    }

    fn apply_transpose(&self, x: &Panel) -> Panel {
        self.transpose().apply(x)
    }

    fn apply_normal(&self, x: &Panel) -> Panel {
        match Contiguous::new(*self).filter(|_| x.ncols() <= LANES) {
            Some(rows) => rows.transpose_times(x, true),
            None => self.apply_transpose(&self.apply(x)),
        }
    }

    fn apply_transpose_normal(&self, x: &Panel) -> Panel {
        self.transpose().apply_normal(x)
    }
}

impl LinearMap for Mat<f64> {
    fn shape(&self) -> (usize, usize) {
        (self.nrows(), self.ncols())
    }

    fn apply(&self, x: &Panel) -> Panel {
        self.as_ref().apply(x)
    }

    fn apply_transpose(&self, x: &Panel) -> Panel {
        self.as_ref().apply_transpose(x)
    }

    fn apply_normal(&self, x: &Panel) -> Panel {
        self.as_ref().apply_normal(x)
    }

    fn apply_transpose_normal(&self, x: &Panel) -> Panel {
        self.as_ref().apply_transpose_normal(x)
    }
}

/// The transpose of a map.
#[derive(Clone, Copy)]
pub struct Transposed<'a>(pub &'a dyn LinearMap);

impl LinearMap for Transposed<'_> {
    fn shape(&self) -> (usize, usize) {
        let (rows, cols) = self.0.shape();
        (cols, rows)
    }

    fn apply(&self, x: &Panel) -> Panel {
        self.0.apply_transpose(x)
    }

    fn apply_transpose(&self, x: &Panel) -> Panel {
        self.0.apply(x)
    }

    fn work(&self) -> usize {
        self.0.work()
    }

    fn apply_normal(&self, x: &Panel) -> Panel {
        self.0.apply_transpose_normal(x)
    }

    fn apply_transpose_normal(&self, x: &Panel) -> Panel {
        self.0.apply_normal(x)
    }
}

/// `(I − left·leftᵀ)·A·(I − right·rightᵀ)`: what `A` does outside two subspaces.
#[derive(Clone, Copy)]
pub struct Deflated<'a> {
    /// `A`
    pub map: &'a dyn LinearMap,
    /// Orthonormal columns, perhaps none.
    pub left: MatRef<'a, f64>,
    /// Orthonormal columns, perhaps none.
    pub right: MatRef<'a, f64>,
}

fn outside(mut x: Panel, basis: MatRef<'_, f64>) -> Panel {
    if basis.ncols() > 0 {
        project_out(&mut x, basis);
    }
    x
}

impl LinearMap for Deflated<'_> {
    fn shape(&self) -> (usize, usize) {
        self.map.shape()
    }

    fn apply(&self, x: &Panel) -> Panel {
        outside(self.map.apply(&outside(x.clone(), self.right)), self.left)
    }

    fn apply_transpose(&self, x: &Panel) -> Panel {
        outside(self.map.apply_transpose(&outside(x.clone(), self.left)), self.right)
    }

    fn work(&self) -> usize {
        let projecting = [self.left, self.right].map(|basis| 2 * basis.nrows() * basis.ncols());
        self.map.work().saturating_add(projecting[0] + projecting[1])
    }

    fn apply_normal(&self, x: &Panel) -> Panel {
        let x = outside(x.clone(), self.right);
        let image = match self.left.ncols() {
            0 => self.map.apply_normal(&x),
            _ => self.map.apply_transpose(&outside(self.map.apply(&x), self.left)),
        };
        outside(image, self.right)
    }
}
