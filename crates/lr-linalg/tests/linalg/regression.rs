use lr_linalg::faer::{Mat, Scale};
use lr_linalg::{LANES, Lines, Panel, Regression, Rng, Systems, stream};
use rand::RngExt;
use rayon::prelude::*;

use crate::support::*;

const SPAN: usize = 450;

pub fn solve_all(regression: &Regression<'_>, ridge: f64) -> Panel {
    let (count, width) = (regression.lines.count(), regression.design.ncols());
    let mut solutions = Panel::from_fn(count, width, |_, _| f64::NAN);
    regression.lines.blocks(&mut solutions).for_each_init(
        Systems::default,
        |systems, mut block| {
            regression.solve_ridge(ridge, &mut block, systems);
        },
    );
    assert_zero_padding(&solutions);
    solutions
}

/// Empty lines, lines about as long as the width, and lines too long for one round of tiles.
fn mixed_lines(width: usize, rng: &mut Rng) -> Lines {
    let around = [width - 1, width, width + 1, width / 2, 2 * width + 3];
    pattern([0, SPAN, 1, 2, 0, 193, 3, 300].into_iter().chain(around), SPAN, rng)
}

/// Calls `check` on a plain and a weighted regression. Some weights are zero.
fn with_and_without_weights(
    lines: &Lines,
    design: &Panel,
    rng: &mut Rng,
    mut check: impl FnMut(&Regression<'_>),
) {
    let targets = normals(lines.indices().len(), rng);
    let weights: Vec<f64> = (0..targets.len()).map(|cell| (cell % 7) as f64 / 3.0).collect();
    for weights in [None, Some(&weights[..])] {
        check(&Regression { lines, targets: &targets, weights, design });
    }
}

/// `√W·D` and `√W·y` of one line.
fn dense_problem(regression: &Regression<'_>, line: usize) -> (Mat<f64>, Mat<f64>) {
    let Regression { lines, targets, weights, design } = *regression;
    let (first, picks) = (lines.cells(line).start, lines.line(line));
    let root = |p: usize| weights.map_or(1.0, |weights| weights[first + p].sqrt());
    (
        Mat::from_fn(picks.len(), design.ncols(), |p, k| {
            root(p) * design.row(picks[p] as usize)[k]
        }),
        Mat::from_fn(picks.len(), 1, |p, _| root(p) * targets[first + p]),
    )
}

/// Asserts that the gradient of each line's convex objective vanishes at our solution.
fn assert_minimises(regression: &Regression<'_>, ridge: f64, bound: f64) {
    let solutions = solve_all(regression, ridge);
    for line in 0..regression.lines.count() {
        let (design, targets) = dense_problem(regression, line);
        let x = solutions.as_ref().row(line).transpose().as_mat();
        let pull = design.transpose() * (targets - &design * x);
        let error = (pull - x * Scale(ridge)).norm_l2();
        assert!(error <= bound, "gradient {error:e} for {:?}, ridge {ridge}", design.shape());
    }
}

fn assert_normal_equations(regression: &Regression<'_>, systems: &mut Systems) {
    let width = regression.design.ncols();
    for chosen in (0..regression.lines.count()).rev().collect::<Vec<_>>().chunks(LANES) {
        regression.normal_equations(chosen, systems);
        for (slot, &line) in chosen.iter().enumerate() {
            let (design, targets) = dense_problem(regression, line);
            let expected = design.transpose() * &design;
            let (lower, bound) = (systems.lower_mut(), 1e-13 * expected.norm_max().max(1.0));
            let entry = |a: usize, b: usize| lower[a * (a + 1) / 2 + b].0[slot];
            let gram = Mat::from_fn(width, width, |a, b| entry(a.max(b), a.min(b)));
            assert_near(gram.as_ref(), expected.as_ref(), bound);
            let vector = Mat::from_fn(width, 1, |a, _| systems.vector_mut()[a].0[slot]);
            assert_near(vector.as_ref(), (design.transpose() * targets).as_ref(), bound);
        }
    }
}

#[test]
fn normal_equations_match_dense_products() {
    let (rng, mut systems) = (&mut stream(3, 0), Systems::default());
    // The widths fall again at the end, to leave stale entries in the reused systems.
    for width in widths().chain([9, 2]) {
        let (lines, design) = (mixed_lines(width, rng), random_panel(SPAN, width, rng));
        with_and_without_weights(&lines, &design, rng, |regression| {
            assert_normal_equations(regression, &mut systems);
        });
    }
}

/// Fifteen lines with rising positions. Every other one lacks position 0.
pub fn dense_lines(span: usize, known: f64, rng: &mut Rng) -> Lines {
    let (mut starts, mut indices) = (vec![0], Vec::new());
    for line in 0..15 {
        indices.extend((line % 2..span as u32).filter(|_| rng.random_bool(known)));
        starts.push(indices.len());
    }
    Lines::new(starts, indices, span)
}

#[test]
fn lines_that_overlap_or_are_very_long_get_the_same_equations() {
    let (rng, mut systems) = (&mut stream(12, 0), Systems::default());
    for (span, known, width) in [
        (40, 1.0, 17),
        (70, 0.8, 70),
        (900, 0.5, 50),
        (300, 0.98, 24),
        (9000, 0.9, 33),
        (9000, 0.6, 3),
    ] {
        let (lines, mut design) = (dense_lines(span, known, rng), random_panel(span, width, rng));
        // A sum over all positions, less those that a line lacks, would lose every digit to this.
        design.row_mut(0).fill(1e9);
        let product = |cell: usize| {
            let (line, position) = lines.locate(cell);
            if cell % 97 == 5 { 0.0 } else { (0.3 + line as f64) / (1 + position % 11) as f64 }
        };
        let mut weights: Vec<f64> = (0..lines.indices().len()).map(product).collect();
        let products = weights.clone();
        weights[span + span / 8] *= 1.0 + 1e-8;
        with_and_without_weights(&lines, &design, rng, |regression| {
            assert_normal_equations(regression, &mut systems);
        });
        for weights in [&products, &weights] {
            let (targets, weights) = (&normals(weights.len(), rng), Some(&weights[..]));
            let regression = Regression { lines: &lines, targets, weights, design: &design };
            assert_normal_equations(&regression, &mut systems);
        }
    }
}

#[test]
fn ridge_solutions_are_minimisers() {
    let rng = &mut stream(4, 0);
    for width in widths() {
        let (lines, design) = (mixed_lines(width, rng), random_panel(SPAN, width, rng));
        with_and_without_weights(&lines, &design, rng, |regression| {
            assert_minimises(regression, 0.7, 1e-10);
            assert_minimises(regression, 0.0, 1e-6);
        });
    }
}

#[test]
fn short_lines_get_the_least_norm() {
    let rng = &mut stream(5, 0);
    let (lines, design) = (pattern(1..20, SPAN, rng), random_panel(SPAN, 24, rng));
    let targets = normals(lines.indices().len(), rng);
    let regression =
        Regression { lines: &lines, targets: &targets, weights: None, design: &design };
    let solutions = solve_all(&regression, 0.0);
    for line in 0..lines.count() {
        let (design, targets) = dense_problem(&regression, line);
        let expected = design.thin_svd().unwrap().pseudoinverse() * targets;
        assert_near(solutions.as_ref().row(line).as_mat(), expected.transpose(), 1e-11);
    }
}

/// A design whose columns 1 and 3 add nothing.
fn singular_design(width: usize, rng: &mut Rng) -> Panel {
    let mut design = random_panel(SPAN, width, rng);
    for i in 0..SPAN {
        let row = design.row_mut(i);
        (row[1], row[3]) = (0.0, 0.3 * row[0] - row[2]);
    }
    design
}

#[test]
fn long_singular_lines_get_a_minimiser() {
    let rng = &mut stream(6, 0);
    for width in widths().skip(3) {
        let lines = pattern([2 * width, 3 * width, SPAN], SPAN, rng);
        with_and_without_weights(&lines, &singular_design(width, rng), rng, |regression| {
            assert_minimises(regression, 0.0, 1e-9);
        });
    }
}

#[test]
fn short_singular_lines_get_a_minimiser() {
    let rng = &mut stream(7, 0);
    for width in widths().skip(3) {
        let lines = pattern([0, 1, width - 1, width - 1, width], SPAN, rng);
        with_and_without_weights(&lines, &singular_design(width, rng), rng, |regression| {
            assert_minimises(regression, 0.1, 1e-10);
            assert_minimises(regression, 0.0, 1e-6);
        });
    }
}

#[test]
fn the_slope_of_a_system_is_that_of_its_regression() {
    let rng = &mut stream(11, 0);
    for width in [1, 7, 8, 19] {
        let lines = mixed_lines(width, rng);
        let [design, at] = [SPAN, lines.count()]
            .map(|rows| Panel::from(lr_linalg::gaussian(rows, width, rng).as_ref()));
        with_and_without_weights(&lines, &design, rng, |regression| {
            let (batch, mut systems) = ([9, 1, 0, 5, 3], Systems::default());
            regression.normal_equations(&batch, &mut systems);
            systems.take_slope_at(&batch, &at);
            for (slot, &line) in batch.iter().enumerate() {
                let (design, targets) = dense_problem(regression, line);
                let x = at.as_ref().subrows(line, 1).transpose();
                let expected = design.transpose() * (&design * x - targets);
                let found = Mat::from_fn(width, 1, |a, _| systems.vector_mut()[a].0[slot]);
                assert!((found - &expected).norm_max() <= 1e-12 * expected.norm_max());
            }
        });
    }
}
