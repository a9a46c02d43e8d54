//! Restricted isometry, sharpness and weak convexity.

use lr_core::Factored;
use lr_linalg::stream;
use lr_nonconvex::robust::{Rip, RobustProblem, sharpness, weak_convexity};
use lr_sim::Ensemble;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{FORMS, RANK, SHARE, recipe};

#[test]
fn the_isometry_constants_close_on_their_limit() {
    let limit = std::f64::consts::FRAC_2_PI.sqrt();
    let [few, many] = [50, 5000].map(|count| {
        let operator = Ensemble::Gaussian.draw((8, 6), count, &mut stream(0, 0)).unwrap();
        Rip::sample(&operator, 2, 30, 0).unwrap()
    });
    assert!(few.lower < many.lower && many.upper < few.upper, "{few:?} {many:?}");
    assert!(limit - 0.05 < many.lower && many.upper < limit + 0.05, "{many:?}");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn the_subgradient_inequality_holds(seed: u64, form in 0..2usize, power in -6.0..1.0f64) {
        let (form, rng) = (FORMS[form], &mut stream(seed, 0));
        let drawn = recipe(form).seed(seed).draw().unwrap();
        let problem = RobustProblem::new(&drawn.operator, &drawn.data, form).unwrap();
        let bound = Rip::sample(&drawn.operator, 2 * RANK, 20, 0).unwrap().weak_convexity_bound(&problem);
        let [x, direction] = [(); 2].map(|()| form.gaussian(drawn.truth.shape(), RANK, rng));
        let (value, gradient) = problem.subgradient(&x);
        for length in [10f64.powf(power), -(10f64.powf(power))] {
            let mut moved = x.clone();
            moved.u.combine(1.0, length, &direction.u);
            moved.v.combine(1.0, length, &direction.v);
            let linear = value + length * form.dot(&gradient, &direction);
            let slack = 0.5 * bound * (length * form.norm(&direction)).powi(2);
            prop_assert!(problem.value(&moved) >= linear - slack);
        }
        let measured = weak_convexity(&problem, RANK, 3, 0).unwrap();
        prop_assert!(0.0 < measured && measured <= bound, "{measured} {bound}");
    }

    #[test]
    fn the_objective_is_sharp_near_the_truth(seed: u64, form in 0..2usize, power in -6.0..0.0f64) {
        let drawn = recipe(FORMS[form]).seed(seed).draw().unwrap();
        let problem = RobustProblem::new(&drawn.operator, &drawn.data, FORMS[form]).unwrap();
        let least_value = Factored::svd(&drawn.truth).unwrap().s[RANK - 1];
        let rip = Rip::sample(&drawn.operator, 2 * RANK, 20, 0).unwrap();
        let bound = rip.sharpness_bound(&problem, SHARE, least_value);
        let measured = sharpness(&problem, &drawn.truth, 10f64.powf(power), 10, 0).unwrap();
        prop_assert!(0.0 < bound && bound <= measured, "{bound} {measured}");
    }
}
