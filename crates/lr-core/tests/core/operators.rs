use lr_core::faer::{Mat, Scale};
use lr_core::{LowRankPlus, Operator};
use lr_linalg::{LinearMap, Panel, Rng, gaussian, stream, vector};
use proptest::prelude::*;

use crate::support::*;

/// Every product of `map` matches `a`, and `⟨Ax, y⟩ = ⟨x, Aᵀy⟩`.
fn assert_acts_as(map: &dyn LinearMap, a: &Mat<f64>, width: usize, rng: &mut Rng) {
    assert_eq!(map.shape(), a.shape());
    let [y, x] =
        [a.nrows(), a.ncols()].map(|rows| Panel::from(gaussian(rows, width, rng).as_ref()));
    let (ax, aty) = (a * x.as_ref(), a.transpose() * y.as_ref());
    assert_near(map.apply(&x).as_ref(), ax.as_ref(), 1e-11);
    assert_near(map.apply_transpose(&y).as_ref(), aty.as_ref(), 1e-11);
    assert_near(map.apply_normal(&x).as_ref(), (a.transpose() * ax).as_ref(), 1e-9);
    assert_near(map.apply_transpose_normal(&y).as_ref(), (a * aty).as_ref(), 1e-9);
    assert_close(map.apply(&x).dot(&y), x.dot(&map.apply_transpose(&y)), 1e-10);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_mask_and_its_adjoint_agree(shape in (1..40usize, 1..40usize), width in 0..12usize, seed: u64) {
        let rng = &mut stream(seed, 0);
        let entries = sample_half(&gaussian(shape.0, shape.1, rng), rng);
        let (x, z) = (random_factored(shape, width, rng), entries.values());
        let (measured, adjoint) = (entries.problem().measure(&x), entries.mask().adjoint(z));
        assert_close(vector::dot(&measured, z), x.u.dot(&adjoint.apply(&x.v)), 1e-10);
        assert_acts_as(&*adjoint, &zero_filled(&entries), width, rng);
    }

    #[test]
    fn low_rank_plus_sparse_acts_as_its_sum(
        shape in (1..40usize, 1..40usize),
        (rank, width) in (0..12usize, 1..12usize),
        factor in -2.0..2.0,
        seed: u64,
    ) {
        let rng = &mut stream(seed, 0);
        let entries = sample_half(&gaussian(shape.0, shape.1, rng), rng);
        let low_rank = random_factored(shape, rank, rng);
        let sum = dense(&low_rank) + zero_filled(&entries) * Scale(factor);
        let map = LowRankPlus { low_rank: &low_rank, factor, rest: &entries.matrix() };
        assert_acts_as(&map, &sum, width, rng);
    }
}
