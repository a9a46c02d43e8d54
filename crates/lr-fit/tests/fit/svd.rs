//! The shortcuts of the partial SVD, against a full decomposition.

use lr_fit::faer::{Mat, MatRef};
use lr_fit::{Control, Entries, Status, Summary, stored_svd};
use lr_io::Matrix;
use lr_linalg::{Svd, gaussian, normal, product, stream, thin_qr, thin_svd};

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
    for (copies, (rows, cols)) in [(3, (80, 60)), (5, (30, 50)), (9, (40, 30))] {
        let block = sparse((rows, cols), 1.0);
        let cell = |i, j| if i / rows == j / cols { block[(i % rows, j % cols)] } else { 0.0 };
        let matrix = Mat::from_fn(copies * rows, copies * cols, cell);
        assert_leading_triplets(matrix.as_ref(), &[1, 2, 3, 5, 10]);
    }
}

#[test]
fn values_beyond_the_rank_are_zero() {
    let mut rng = stream(2, 0);
    let matrix = product(gaussian(900, 3, &mut rng).as_ref(), gaussian(3, 200, &mut rng).as_ref());
    assert_leading_triplets(matrix.as_ref(), &[1, 3, 6]);
    assert_leading_triplets(with_values(|i| [3.0, 2.0, 1.0, 0.0][i.min(3)]).as_ref(), &[1, 3, 6]);
}

/// A square matrix with these singular values.
fn with_values(value: impl Fn(usize) -> f64) -> Mat<f64> {
    let (size, mut rng) = (200, stream(3, 0));
    let [u, v] = [(); 2].map(|()| thin_qr(gaussian(size, size, &mut rng).as_ref()).q);
    product(Mat::from_fn(size, size, |i, j| u[(i, j)] * value(j)).as_ref(), v.transpose())
}

#[test]
fn clustered_and_graded_values_are_told_apart() {
    let spectra: [fn(usize) -> f64; 4] = [
        |i| if i < 6 { 1.0 - 1e-6 * i as f64 } else { 0.9 / (i as f64).sqrt() },
        |i| 0.4f64.powi(i as i32),
        |i| if i == 0 { 3e3 } else { 1.0 / i as f64 + 0.5 },
        // So even that the basis fills, and restarts.
        |i| 1.0 - (i as f64 / 200.0).powi(2),
    ];
    for spectrum in spectra {
        assert_leading_triplets(with_values(spectrum).as_ref(), &[1, 4, 12]);
    }
}

#[test]
fn empty_and_full_lines_keep_their_places() {
    let mut rng = stream(4, 0);
    let cell = |i: usize, j: usize| {
        let is_listed = i % 5 != 1 && j % 3 != 1 && (i == 7 || j == 8 || normal(&mut rng) > 2.3);
        if is_listed { normal(&mut rng) } else { 0.0 }
    };
    let matrix = Mat::from_fn(330, 700, cell);
    assert_leading_triplets(matrix.as_ref(), &[1, 5, 50]);
    assert_leading_triplets(matrix.transpose(), &[1, 5]);
}

fn sparse_svd(entries: &Entries, rank: usize, control: &Control) -> (Svd, Summary) {
    stored_svd(Matrix::Sparse(entries), rank, 0, control).unwrap()
}

#[test]
fn the_thread_count_changes_no_bit() {
    let entries = listed(sparse((700, 1500), 1.0).as_ref());
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| sparse_svd(&entries, 9, &Control::default()).0)
    });
    assert!(one.s == three.s && one.u == three.u && one.v == three.v);
}

#[test]
fn an_interrupted_search_gives_lower_bounds() {
    let matrix = sparse((400, 300), 0.0);
    let control = Control { max_iterations: Some(1), ..Control::default() };
    let (svd, summary) = sparse_svd(&listed(matrix.as_ref()), 6, &control);
    assert_ne!(summary.status, Status::Converged);
    for (found, exact) in svd.s.iter().zip(thin_svd(matrix.as_ref()).unwrap().s) {
        assert!((0.8 * exact..exact).contains(found));
    }
}
