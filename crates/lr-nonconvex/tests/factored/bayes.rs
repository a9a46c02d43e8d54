//! The Gibbs sampler on data drawn from its own model.

use lr_core::{Entries, Factored};
use lr_nonconvex::{Posterior, Sampler};
use lr_sim::{Completion, Instance};

use crate::converge;

const NOISE: f64 = 0.3;

fn instance(seed: u64) -> Instance {
    Completion::new(150, 90, 3, 5000).gaussian_factors().noise(NOISE).seed(seed).draw().unwrap()
}

fn posterior(entries: &Entries, held: &[(usize, usize)]) -> Posterior {
    let mut sampler = Sampler::new(entries, 10, &Factored::zero(entries.shape()), 1.0, 0).unwrap();
    let mut sampling = sampler.sampling(40, 80, held).unwrap();
    converge(&mut sampling);
    sampling.posterior().unwrap()
}

#[test]
fn spare_components_cost_little_and_the_variance_is_that_of_the_errors() {
    for seed in 0..3 {
        let Instance { entries, truth } = instance(seed);
        let Posterior { mean, variance, .. } = posterior(&entries, &[]);
        let (mean, cells) = (mean.unwrap(), (0..150).flat_map(|i| (0..90).map(move |j| (i, j))));
        let (error, claimed) = cells.fold((0.0, 0.0), |(error, claimed), (i, j)| {
            (error + (mean.at(i, j) - truth.at(i, j)).powi(2), claimed + variance.at(i, j))
        });
        let (error, claimed) = (error / 13_500.0, claimed / 13_500.0);
        // Least squares at the true rank errs by about noise²·unknowns/(cells − unknowns).
        let oracle = NOISE * NOISE * 711.0 / (5000.0 - 711.0);
        assert!(error < 1.8 * oracle, "{error} against {oracle}");
        let ratio = claimed / (error + NOISE * NOISE);
        assert!((0.85..1.2).contains(&ratio), "{ratio}");
    }
}

#[test]
fn a_held_cell_has_no_effect_on_the_chain() {
    let entries = instance(0).entries;
    let cell = (7, entries.row(7).0[2] as usize);
    let altered = entries.map(|i, j, value| if (i, j) == cell { 1e3 } else { value });
    assert_eq!(posterior(&entries, &[cell]).held, posterior(&altered, &[cell]).held);
}
