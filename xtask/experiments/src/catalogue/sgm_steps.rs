//! The talk's robust sensing experiment.

use lr_nonconvex::robust::Form;

use super::geometric::{self, BETA, MU0, N, RANK, SHARE, STEPS};
use super::kit::*;

const RATIO: Parameter = Parameter::number("ratio", "5", "measurements over n·rank");

pub const EXPERIMENT: Experiment = Experiment {
    name: "sgm-steps",
    shows: "the subgradient method on UUᵀ, for several first steps and decays",
    parameters: &[N, RANK, RATIO, SHARE, MU0, BETA, STEPS, Parameter::seeds("1")],
    timed: false,
    run: |point| geometric::run(point, Form::Psd, 0.0),
    figure: |table| geometric::figure(table, "SGM on UUᵀ"),
    claims: geometric::claims,
};
