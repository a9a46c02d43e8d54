//! The shortcuts of the partial SVD, against a full decomposition.

use lr_fit::faer::{Mat, MatRef};
use lr_fit::{Control, Entries, Status, stored_svd};
use lr_io::Matrix;
use lr_linalg::{gaussian, normal, product, stream, thin_svd};

/// About a fifteenth of the cells are not zero.
fn sparse(shape: (usize, usize), mean: f64) -> Mat<f64> {
    let mut rng = stream(1, 0);
    let cell = |_, _| if normal(&mut rng) > 1.5 { mean + normal(&mut rng) } else { 0.0 };
    Mat::from_fn(shape.0, shape.1, cell)
}

fn listed(matrix: MatRef<'_, f64>) -> Entries {
    let cell = |i, j| if matrix[(i, j)] == 0.0 { f64::NAN } else { matrix[(i, j)] };
    Entries::from_dense(Mat::from_fn(matrix.nrows(), matrix.ncols(), cell).as_ref()).unwrap()
}

#[track_caller]
fn assert_leading_triplets(matrix: MatRef<'_, f64>, ranks: &[usize]) {
    let (entries, exact) = (listed(matrix), thin_svd(matrix).unwrap().s);
    for &rank in ranks {
        for stored in [Matrix::Dense(matrix), Matrix::Sparse(&entries)] {
            let (svd, summary) = stored_svd(stored, rank, 0, &Control::default()).unwrap();
            assert_eq!(summary.status, Status::Converged);
            let back = product(matrix.transpose(), svd.u.as_ref());
            for (a, (found, expected)) in svd.s.iter().zip(&exact).enumerate() {
                assert!((found - expected).abs() < 1e-9 * exact[0], "value {a} of {rank}");
                assert!((back.col(a) - *found * svd.v.col(a)).norm_l2() < 2e-8 * exact[0]);
            }
            for vectors in [&svd.u, &svd.v] {
                let gram = product(vectors.transpose(), vectors.as_ref());
                assert!((gram - Mat::<f64>::identity(rank, rank)).norm_max() < 1e-12);
            }
        }
    }
}

#[test]
fn flat_and_steep_spectra_are_found_either_way_round_at_any_scale() {
    for (mean, scale) in [(0.0, 1.0), (5.0, 1.0), (1.0, 1e-160), (1.0, 1e160)] {
        let matrix = scale * sparse((300, 260), mean);
        assert_leading_triplets(matrix.as_ref(), &[1, 7]);
        assert_leading_triplets(matrix.transpose(), &[2, 15]);
        let narrow = scale * sparse((2100, 30), mean);
        assert_leading_triplets(narrow.as_ref(), &[3]);
        assert_leading_triplets(narrow.transpose(), &[30]);
    }
}

#[test]
fn a_few_triplets_of_an_oblong_matrix_are_found_in_either_layout() {
    let wide = sparse((403, 1301), 1.0);
    let tall = wide.transpose().to_owned();
    for matrix in [wide.as_ref(), wide.transpose(), tall.as_ref(), tall.transpose()] {
        assert_leading_triplets(matrix, &[1, 3]);
    }
}

#[test]
fn every_copy_of_a_repeated_value_is_found() {
    let block = sparse((80, 60), 1.0);
    let cell = |i, j| if i / 80 == j / 60 { block[(i % 80, j % 60)] } else { 0.0 };
    assert_leading_triplets(Mat::from_fn(320, 240, cell).as_ref(), &[1, 2, 3, 5]);
}

#[test]
fn values_beyond_the_rank_are_zero() {
    let mut rng = stream(2, 0);
    let matrix = product(gaussian(900, 3, &mut rng).as_ref(), gaussian(3, 200, &mut rng).as_ref());
    assert_leading_triplets(matrix.as_ref(), &[1, 3, 6]);
}
