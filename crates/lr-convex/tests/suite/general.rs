//! Operators and losses other than a mask and the square.

use lr_convex::{Continuation, Svt};
use lr_core::faer::Mat;
use lr_core::{Control, Loss, Operator, Problem, Solver, Squared, Status, run};
use lr_linalg::{LinearMap, Panel, gaussian, stream};

use crate::{assert_near, noiseless_answers, penalised_answers, square};

/// Measurements of a square matrix, one per row of `rows`. It does not know its norm.
struct Dense {
    side: usize,
    rows: Mat<f64>,
}

impl Operator for Dense {
    fn shape(&self) -> (usize, usize) {
        (self.side, self.side)
    }

    fn count(&self) -> usize {
        self.rows.nrows()
    }

    fn measure(&self, u: &Panel, v: &Panel, out: &mut [f64]) {
        let x = u.as_ref() * v.as_ref().transpose();
        let flat = Mat::from_fn(self.side.pow(2), 1, |k, _| x[(k / self.side, k % self.side)]);
        out.copy_from_slice((&self.rows * flat).col_as_slice(0));
    }

    fn adjoint<'a>(&'a self, z: &'a [f64]) -> Box<dyn LinearMap + 'a> {
        let flat = self.rows.transpose() * Mat::from_fn(z.len(), 1, |k, _| z[k]);
        Box::new(Mat::from_fn(self.side, self.side, |i, j| flat[(i * self.side + j, 0)]))
    }
}

/// A multiple of the squared loss that tells neither its curvature nor its conjugate.
struct Weighted(f64);

impl Loss for Weighted {
    fn value(&self, x: f64, y: f64) -> f64 {
        self.0 * Squared.value(x, y)
    }

    fn slope(&self, x: f64, y: f64) -> f64 {
        self.0 * Squared.slope(x, y)
    }
}

#[test]
fn backtracking_finds_the_answer_of_the_known_step() {
    let entries = square(30, 2, 500).entries;
    let expected = penalised_answers(entries.problem(), 2.0)[0].to_dense();
    for weight in [1e-3, 1e3] {
        let problem = Problem { loss: &Weighted(weight), ..entries.problem() };
        for x in penalised_answers(problem, 2.0 * weight) {
            assert_near(&x, &expected, 1e-7);
        }
    }
}

#[test]
fn gaussian_measurements_recover_the_truth() {
    let instance = square(12, 1, 144);
    let operator = Dense { side: 12, rows: gaussian(100, 144, &mut stream(3, 0)) };
    let mut data = vec![0.0; 100];
    operator.measure(&instance.truth.u, &instance.truth.v, &mut data);
    for x in noiseless_answers(Problem { operator: &operator, data: &data, loss: &Squared }) {
        assert!(instance.error(&x) < 1e-6);
    }
}

#[test]
fn contradictory_measurements_never_converge() {
    let operator = Dense { side: 2, rows: Mat::full(2, 4, 1.0) };
    let control = Control { max_iterations: Some(1000), ..Control::default() };
    for data in [&[1.0, 2.0], &[1.0, -1.0]] {
        let problem = Problem { operator: &operator, data, loss: &Squared };
        let solvers: [&mut dyn Solver; 2] =
            [&mut Continuation::new(problem).unwrap(), &mut Svt::new(problem).unwrap()];
        for solver in solvers {
            assert_ne!(run(solver, &control).unwrap().status, Status::Converged);
        }
    }
}
