//! Random inputs and shared assertions.

use lr_linalg::faer::{ColRef, Mat, MatRef};
use lr_linalg::{Lines, Panel, Rng, Svd, gaussian, normal, stream};
use proptest::test_runner::{Config, RngSeed};
use rand::seq::SliceRandom;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Every tile shape and remainder of the kernels, and one width of many tiles.
pub fn widths() -> impl Iterator<Item = usize> {
    (1..=40).chain([130])
}

pub fn normals(count: usize, rng: &mut Rng) -> Vec<f64> {
    (0..count).map(|_| normal(rng)).collect()
}

pub fn random_panel(rows: usize, cols: usize, rng: &mut Rng) -> Panel {
    Panel::from_fn(rows, cols, |_, _| normal(rng))
}

/// Lines of the given lengths, at random positions.
pub fn pattern(lengths: impl IntoIterator<Item = usize>, span: usize, rng: &mut Rng) -> Lines {
    let (mut starts, mut indices) = (vec![0], Vec::new());
    let mut positions: Vec<u32> = (0..span as u32).collect();
    for length in lengths {
        indices.extend_from_slice(positions.partial_shuffle(rng, length).0);
        starts.push(indices.len());
    }
    Lines::new(starts, indices, span)
}

pub fn orthonormal(rows: usize, cols: usize, rng: &mut Rng) -> Mat<f64> {
    gaussian(rows, cols, rng).qr().compute_thin_Q()
}

/// Random singular vectors for the given values.
pub fn triplets(rows: usize, cols: usize, values: &[f64]) -> Svd {
    let (count, rng) = (values.len(), &mut stream(7, 0));
    Svd { u: orthonormal(rows, count, rng), s: values.to_vec(), v: orthonormal(cols, count, rng) }
}

pub fn scaled_columns(a: &Mat<f64>, factors: &[f64]) -> Mat<f64> {
    a * ColRef::from_slice(factors).as_diagonal()
}

pub fn assemble(svd: &Svd) -> Mat<f64> {
    scaled_columns(&svd.u, &svd.s) * svd.v.transpose()
}

#[track_caller]
pub fn assert_near(found: MatRef<'_, f64>, expected: MatRef<'_, f64>, bound: f64) {
    assert_eq!(found.shape(), expected.shape());
    let error = (found - expected).norm_max();
    assert!(found.is_all_finite(), "not finite, shape {:?}", found.shape());
    assert!(error <= bound, "off by {error:e} > {bound:e}, shape {:?}", found.shape());
}

#[track_caller]
pub fn assert_all_near(found: &[f64], expected: &[f64], bound: f64) {
    assert_near(ColRef::from_slice(found).as_mat(), ColRef::from_slice(expected).as_mat(), bound);
}

#[track_caller]
pub fn assert_orthonormal(q: MatRef<'_, f64>) {
    assert_near((q.transpose() * q).as_ref(), Mat::identity(q.ncols(), q.ncols()).as_ref(), 1e-12);
}

#[track_caller]
pub fn assert_zero_padding(panel: &Panel) {
    let mut padding = panel.padded().chunks(panel.stride()).flat_map(|row| &row[panel.ncols()..]);
    assert!(padding.all(|&x| x == 0.0), "dirty padding at width {}", panel.ncols());
}

/// Ordered values and orthonormal vectors, with residuals of at most `bound·σ₁`.
#[track_caller]
pub fn assert_triplets_of(a: &Mat<f64>, svd: &Svd, bound: f64) {
    assert!(svd.s.is_sorted_by(|a, b| a >= b) && svd.s.iter().all(|&s| s >= 0.0), "{:?}", svd.s);
    assert_orthonormal(svd.u.as_ref());
    assert_orthonormal(svd.v.as_ref());
    for (map, from, to) in [(a.as_ref(), &svd.v, &svd.u), (a.transpose(), &svd.u, &svd.v)] {
        assert_near((map * from).as_ref(), scaled_columns(to, &svd.s).as_ref(), bound * svd.s[0]);
    }
}
