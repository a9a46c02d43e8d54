//! The hot kernels on all cores, beside the machine's limits: `cargo bench -p lr-benches`.
//!
//! An element is one useful floating-point operation (padding is not counted), so `Gelem/s` reads
//! as GFLOP/s. Divide it by `limit/matrix product`, or a rate in GB/s by `limit/streaming dot`,
//! for a kernel's share of the limit.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use lr_core::{Operator, Sensing};
use lr_linalg::{LANES, LinearMap, Lines, Panel, Regression, Systems};
use lr_linalg::{gaussian, normal, stream, vector};
use rand::seq::SliceRandom;
use rayon::prelude::*;

const RANKS: [usize; 3] = [5, 10, 50];
/// The sparse kernels run on a square matrix with this many rows.
const SIDE: usize = 10_000;
const CELLS_PER_ROW: usize = 60;
const CELLS: usize = SIDE * CELLS_PER_ROW;

fn flops(count: usize) -> Throughput {
    Throughput::Elements(count as u64)
}

fn doubles(count: usize) -> Throughput {
    Throughput::BytesDecimal((count * size_of::<f64>()) as u64)
}

fn time<T>(criterion: &mut Criterion, id: [&str; 2], work: Throughput, mut run: impl FnMut() -> T) {
    let mut group = criterion.benchmark_group(id[0]);
    group.sampling_mode(SamplingMode::Flat).throughput(work);
    group.bench_function(id[1], |bencher| bencher.iter(&mut run));
    group.finish();
}

fn random_panel(rows: usize, cols: usize, seed: u64) -> Panel {
    gaussian(rows, cols, &mut stream(seed, 0)).as_ref().into()
}

/// `CELLS` cells, in lines of `length` out of `span`.
fn random_pattern(length: usize, span: usize) -> Lines {
    let (rng, mut indices) = (&mut stream(0, 0), Vec::with_capacity(CELLS));
    let mut columns: Vec<u32> = (0..span as u32).collect();
    for _ in 0..CELLS / length {
        let row = columns.partial_shuffle(rng, length).0;
        row.sort_unstable();
        indices.extend_from_slice(row);
    }
    Lines::new((0..=CELLS).step_by(length).collect(), indices, span)
}

fn limits(criterion: &mut Criterion) {
    let side = 1536;
    let (a, mut out) = (gaussian(side, side, &mut stream(1, 0)), Mat::<f64>::zeros(side, side));
    time(criterion, ["limit", "matrix product"], flops(2 * side.pow(3)), || {
        matmul(&mut out, Accum::Replace, &a, &a, 1.0, Par::rayon(0));
    });
    // Half a gigabyte in all, to outgrow any cache.
    let (x, y) = (vec![1.0; 1 << 25], vec![2.0; 1 << 25]);
    time(criterion, ["limit", "streaming dot"], doubles(2 * x.len()), || vector::dot(&x, &y));
}

fn sparse_kernels(criterion: &mut Criterion, lines: &Lines, rank: usize) {
    let (name, rng) = (&format!("rank {rank}"), &mut stream(2, 0));
    let targets: Vec<f64> = (0..CELLS).map(|_| normal(rng)).collect();
    let (mut own, design) = (random_panel(SIDE, rank, 3), random_panel(SIDE, rank, 4));

    let (mut sampled, per_product) = (vec![0.0; CELLS], 2 * CELLS * rank);
    time(criterion, ["sampled product", name], flops(per_product), || {
        lines.sample(&own, &design, &mut sampled);
    });
    time(criterion, ["sparse x factor", name], flops(per_product), || {
        lines.multiply(&targets, &design, &mut own);
    });

    // One triangle and the right-hand side; then Cholesky and two triangular solves.
    let (forming, solving) = (CELLS * rank * (rank + 3), SIDE * rank * rank * (rank + 6) / 3);
    let regression = Regression { lines, targets: &targets, weights: None, design: &design };
    time(criterion, ["normal equations", name], flops(forming), || form_all(&regression));
    time(criterion, ["per-row solve", name], flops(forming + solving), || {
        lines.blocks(&mut own).for_each_init(Systems::default, |systems, mut block| {
            regression.solve_ridge(1.0, &mut block, systems);
        });
    });
}

fn form_all(regression: &Regression) {
    regression.lines.ranges().for_each_init(Systems::default, |systems, range| {
        for batch in Vec::from_iter(range).chunks(LANES) {
            regression.normal_equations(batch, black_box(systems));
        }
    });
}

/// The hot loop of the sampler. Terms that lines share count once for each line.
fn weighted_kernels(criterion: &mut Criterion, rank: usize) {
    let ones = vec![1.0; CELLS];
    for (name, length, span) in [
        ("sparse", CELLS_PER_ROW, SIDE),
        ("past the caches", 5000, 480_000),
        ("99% known", 600, 606),
    ] {
        let (lines, design) = (&random_pattern(length, span), &random_panel(span, rank, 4));
        let regression = Regression { lines, targets: &ones, weights: Some(&ones), design };
        let (name, work) = (format!("rank {rank}, {name}"), flops(CELLS * rank * (rank + 3)));
        time(criterion, ["weighted normal equations", &name], work, || form_all(&regression));
    }
}

/// A thin block leaves the product bound by reading the matrix, and a wide one by arithmetic, so
/// it is rated both ways.
fn dense_kernels(criterion: &mut Criterion, a: &Mat<f64>, rank: usize) {
    let (cells, block) = (a.nrows() * a.ncols(), random_panel(a.ncols(), rank, 5));
    for (unit, work) in [("arithmetic", flops(2 * cells * rank)), ("memory", doubles(cells))] {
        let name = format!("rank {rank}, {unit}");
        time(criterion, ["dense x block", &name], work, || a.apply(&block));
    }
}

/// One subgradient of the ℓ1 misfit, rated by the stored values, each of which is read once.
fn sensing_kernel(criterion: &mut Criterion, side: usize, count: usize) {
    let (rng, u) = (&mut stream(7, 0), random_panel(side, RANKS[0], 8));
    let values = (0..count * side * side).map(|_| normal(rng)).collect();
    let full = Sensing::new((side, side), values).expect("the values are finite");
    let half = full.symmetric().expect("the matrices are square");
    let (mut measured, mut scratch) = (vec![0.0; count], Vec::new());
    let forms: [(_, &dyn Operator, _); 2] =
        [("full", &full, full.stacked()), ("symmetric", &half, half.stacked())];
    for (form, operator, stored) in forms {
        let (name, work) = (format!("side {side}, {form}"), doubles(count * stored.ncols()));
        time(criterion, ["sensing", &name], work, || {
            let sign = |_, value: f64| value.signum();
            operator.measure_and_adjoint((&u, &u), &sign, &mut measured, &mut scratch).apply(&u)
        });
    }
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    eprintln!("{} on {} threads", lr_linalg::instruction_set(), rayon::current_num_threads());
    limits(&mut criterion);
    let (lines, dense) =
        (random_pattern(CELLS_PER_ROW, SIDE), gaussian(4000, 2000, &mut stream(6, 0)));
    for rank in RANKS {
        sparse_kernels(&mut criterion, &lines, rank);
        dense_kernels(&mut criterion, &dense, rank);
    }
    weighted_kernels(&mut criterion, 32);
    sensing_kernel(&mut criterion, 50, 1750);
    sensing_kernel(&mut criterion, 100, 3500);
    criterion.final_summary();
}
