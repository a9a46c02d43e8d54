//! The talk's general case. Factors are compared as they stand, so only balanced ones come near.

use lr_nonconvex::robust::Form;

use super::geometric::{self, BETA, MU0, N, RANK, SHARE, STEPS};
use super::kit::*;

/// Two factors have twice the unknowns of one.
const RATIO: Parameter = Parameter::number("ratio", "10", "measurements over n·rank");
const BALANCE: Parameter = Parameter::number("balance", "0.16", "the weight of ‖UᵀU − VᵀV‖");

pub const EXPERIMENT: Experiment = Experiment {
    name: "sgm-rectangular",
    shows: "the subgradient method on UVᵀ, with the balancing term",
    parameters: &[N, RANK, RATIO, SHARE, BALANCE, MU0, BETA, STEPS, Parameter::seeds("1")],
    timed: false,
    run: |point| geometric::run(point, Form::Rectangular, point.number("balance")),
    figure: |table| geometric::figure(table, "SGM on UVᵀ with the balancing term"),
    claims: geometric::claims,
};
