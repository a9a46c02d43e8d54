//! Each proximal step against a direct minimisation of its definition.

use lr_core::{Factored, Sensing, Solver};
use lr_linalg::faer::{Mat, Scale};
use lr_linalg::stream;
use lr_nonconvex::robust::{Factors, Form, Incremental, Order, Schedule, Update};
use lr_sim::Ensemble;

use crate::FORMS;

const SIDE: usize = 3;
const RATE: f64 = 0.04;

/// Minimises `|c| + ‖Z − Z₀‖²/2μ`, as the saddle point of `s·c + ‖Z − Z₀‖²/2μ` over `|s| ≤ 1`: for
/// each `s` by fixed-point iteration, and over `s` by bisection.
fn minimiser(operator: &Sensing, y: f64, form: Form, x: &Factored, linear: bool) -> Factored {
    let (a, u0, v0) = (operator.matrix(0), x.u.as_ref().to_owned(), x.v.as_ref().to_owned());
    let read =
        |u: &Mat<f64>, v: &Mat<f64>| (u.transpose() * a * v).diagonal().column_vector().sum();
    let inner = |s: f64| {
        let (mut u, mut v) = (u0.clone(), v0.clone());
        for _ in 0..if linear { 1 } else { 50 } {
            let (mut du, mut dv) = (a * &v, a.transpose() * &u);
            if form == Form::Psd {
                du = &du + &dv;
                dv = du.clone();
            }
            (u, v) = (&u0 - Scale(RATE * s) * du, &v0 - Scale(RATE * s) * dv);
        }
        let second_order = if linear { read(&(&u - &u0), &(&v - &v0)) } else { 0.0 };
        (read(&u, &v) - second_order - y, Factored::new(u.as_ref(), v.as_ref()))
    };
    inner((1..45).fold(0.0, |s, k| s + inner(s).0.signum() * 0.5f64.powi(k))).1
}

#[test]
fn proximal_steps_minimise_their_models() {
    for (seed, offset) in (0..).zip([-30.0, -0.2, -0.01, 0.03, 0.3, 30.0]) {
        let rng = &mut stream(seed, 0);
        let operator = Ensemble::Gaussian.draw((SIDE, SIDE), 1, rng).unwrap();
        for form in FORMS {
            let mut x = form.gaussian((SIDE, SIDE), 2, rng);
            if form == Form::Rectangular {
                x = Factored::from_svd(&x.svd().unwrap());
            }
            let mut y = [0.0];
            lr_core::Operator::measure(&operator, &x.u, &x.v, &mut y);
            y[0] += offset;
            for update in [Update::ProximalPoint, Update::ProxLinear] {
                let schedule =
                    Schedule { first: Some(RATE), ..Schedule::new(update, Order::Cyclic) };
                let mut solver =
                    Incremental::new(&operator, &y, form, x.clone(), schedule).unwrap();
                solver.step(1e-9).unwrap();
                let direct = minimiser(&operator, y[0], form, &x, update == Update::ProxLinear);
                assert!(solver.factors().distance(&direct) < 1e-10, "{form:?} {update:?} {offset}");
            }
        }
    }
}
