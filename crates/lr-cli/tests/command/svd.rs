//! `lr svd` on repeated and zero singular values.

use lr_core::faer::Mat;
use lr_io::ArchiveReader;

use crate::support::*;

fn check(input: &str, expected: &[f64]) {
    let (folder, cells, rank) = (Folder::with(input), numbers(input), expected.len());
    folder.run(&format!("svd in.csv --rank {rank} -o out.npz"), 0);
    let mut archive = ArchiveReader::open(folder.path("out.npz")).unwrap();
    let [u, v] = ["u", "v"].map(|name| archive.matrix(name).unwrap());
    let s = archive.vector("s").unwrap();
    (0..rank).for_each(|k| assert_close(s[k], expected[k]));
    let a = Mat::from_fn(cells.len(), cells[0].len(), |i, j| cells[i][j]);
    assert!((a * &v - Mat::from_fn(u.nrows(), rank, |i, k| u[(i, k)] * s[k])).norm_l2() < 1e-7);
    for side in [u, v] {
        assert!((side.transpose() * &side - Mat::<f64>::identity(rank, rank)).norm_l2() < 1e-10);
    }
}

#[test]
fn repeated_values() {
    let ring =
        |i: usize, j| Some(f64::from(i == j) - 0.5 * f64::from(matches!(i.abs_diff(j), 1 | 19)));
    check(&grid(20, ring), &[2.0, 1.951057, 1.951057, 1.809017, 1.809017]);
    check(&grid(10, |i, j| Some(f64::from(i == j))), &[1.0; 3]);
}

#[test]
fn zero_values() {
    check("0,0\n0,1\n", &[1.0, 0.0]);
    check("1,2,3\n4,5,6\n7,8,9\n", &[16.848103, 1.068370, 0.0]);
    check("0,0,0\n0,0,0\n0,0,0\n", &[0.0; 3]);
}

#[test]
fn absent_cells_of_a_sparse_file_are_zeros() {
    let report = Folder::with("a,x,3\nb,y,-4\n").json("svd in.csv --triplets --rank 2", 0);
    (0..2)
        .for_each(|k| assert_close(report["singular_values"][k].as_f64().unwrap(), [4.0, 3.0][k]));
}

#[test]
fn holes_and_bad_ranks_are_refused() {
    for input in [A, "1,2,3\n2,4,NaN\n3,6,9\n"] {
        Folder::with(input).refuses("svd in.csv --rank 1 -o out.npz", &["row 2, column 3", "NaN"]);
    }
    Folder::with("1,2\n3,4\n").refuses("svd in.csv --rank 3 -o out.npz", &["1 to 2"]);
}
