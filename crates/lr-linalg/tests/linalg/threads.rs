use std::fmt::Debug;

use lr_linalg::{Regression, SvdOptions, gaussian, partial_svd, product, stream, vector};

use crate::regression::{dense_lines, solve_all};
use crate::support::*;

#[track_caller]
fn assert_same_on_any_threads<T: PartialEq + Debug + Send>(work: impl Fn() -> T + Sync) {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    assert!(pool(1).install(&work) == pool(3).install(&work));
}

#[test]
fn sparse_kernels_give_the_same_bits() {
    let rng = &mut stream(10, 0);
    let lines = pattern((0..3000).map(|i| i % 50), 200, rng);
    let (targets, design) = (normals(lines.indices().len(), rng), random_panel(200, 11, rng));
    let regression =
        Regression { lines: &lines, targets: &targets, weights: None, design: &design };
    assert_same_on_any_threads(|| {
        let (mut factor, mut sampled) = (solve_all(&regression, 0.1), targets.clone());
        lines.sample(&factor, &design, &mut sampled);
        lines.multiply(&sampled, &design, &mut factor);
        (factor, vector::dot(&sampled, &targets))
    });
}

#[test]
fn very_long_lines_give_the_same_bits() {
    let rng = &mut stream(13, 0);
    let (lines, design) = (dense_lines(20_000, 0.9, rng), random_panel(20_000, 17, rng));
    let targets = normals(lines.indices().len(), rng);
    let regression =
        Regression { lines: &lines, targets: &targets, weights: None, design: &design };
    assert_same_on_any_threads(|| solve_all(&regression, 0.1));
}

#[test]
fn dense_kernels_give_the_same_bits() {
    let a = gaussian(1100, 200, &mut stream(11, 0));
    assert_same_on_any_threads(|| {
        let svd = partial_svd(&a, 4, &SvdOptions::default()).unwrap();
        (product(a.transpose(), a.as_ref()), svd.u, svd.s, svd.v)
    });
}
