//! The first guess: the surface that bends least, found from coarse to fine.

use rayon::prelude::*;

use super::canvas::Canvas;

/// Sweeps at full size. A level with a quarter of the pixels gets twice as many, so the total
/// work stays in proportion to the pixels.
const SWEEPS: usize = 16;
/// Over-relaxation, which speeds up the smooth part of the error.
const RELAXATION: f32 = 1.5;
/// Pure bending carries a slope far into a wide hole, and overshoots. With this much tension it
/// rules only within `1/√TENSION` pixels of the edge.
const TENSION: f32 = 0.5;

/// Fills the holes with the minimum of `‖Δx‖² + TENSION·‖∇x‖²`. Some pixel must be known.
pub(super) fn fill(canvas: &mut Canvas) {
    fill_level(canvas, SWEEPS);
}

fn fill_level(canvas: &mut Canvas, sweeps: usize) {
    let Canvas { width, height, .. } = *canvas;
    let holes: Vec<_> =
        canvas.holes().map(|at| ((at / width) as u32, (at % width) as u32)).collect();
    if holes.is_empty() {
        return;
    }
    let mut coarse = halved(canvas);
    fill_level(&mut coarse, 2 * sweeps);
    canvas.planes.par_iter_mut().zip(&coarse.planes).for_each(|(plane, coarse_plane)| {
        let holes = || holes.iter().map(|&(y, x)| (y as usize, x as usize));
        for (y, x) in holes() {
            plane[y * width + x] = coarse_plane[y / 2 * coarse.width + x / 2];
        }
        for _ in 0..sweeps {
            for (y, x) in holes() {
                relax(plane, around(y, height).map(|row| row * width), around(x, width));
            }
        }
    });
}

/// The mean of the known pixels in each 2 × 2 block.
fn halved(fine: &Canvas) -> Canvas {
    let (width, height) = (fine.width.div_ceil(2), fine.height.div_ceil(2));
    let mut planes = vec![vec![0.0; width * height]; fine.planes.len()];
    let mut counts = vec![0_u8; width * height];
    for y in 0..fine.height {
        for x in (0..fine.width).filter(|x| !fine.missing[y * fine.width + x]) {
            let block = y / 2 * width + x / 2;
            counts[block] += 1;
            for (means, plane) in planes.iter_mut().zip(&fine.planes) {
                means[block] +=
                    (plane[y * fine.width + x] - means[block]) / f32::from(counts[block]);
            }
        }
    }
    Canvas { width, height, planes, missing: counts.into_iter().map(|count| count == 0).collect() }
}

/// The five positions centred on `at`, mirrored at the borders.
fn around(at: usize, length: usize) -> [usize; 5] {
    std::array::from_fn(|step| {
        let inside = (at + step).checked_sub(2).unwrap_or_else(|| 1 - at - step);
        inside.min((2 * length - 1).saturating_sub(inside))
    })
}

/// One Gauss-Seidel step on `Δ²x − TENSION·Δx = 0`, at the centre of these rows and columns.
fn relax(plane: &mut [f32], rows: [usize; 5], columns: [usize; 5]) {
    let at = |row: usize, column: usize| plane[rows[row] + columns[column]];
    let near = at(1, 2) + at(3, 2) + at(2, 1) + at(2, 3);
    let corners = at(1, 1) + at(1, 3) + at(3, 1) + at(3, 3);
    let far = at(0, 2) + at(4, 2) + at(2, 0) + at(2, 4);
    let balanced = ((8.0 + TENSION) * near - 2.0 * corners - far) / (20.0 + 4.0 * TENSION);
    plane[rows[2] + columns[2]] += RELAXATION * (balanced - at(2, 2));
}

/// The number of pixels whose block of `side` × `side`, like the eight around it, is all missing.
pub(super) fn remote_pixels(canvas: &Canvas, side: usize) -> usize {
    let (rows, columns) = (canvas.height.div_ceil(side), canvas.width.div_ceil(side));
    let mut is_near = vec![false; rows * columns];
    for (y, line) in canvas.missing.chunks(canvas.width).enumerate() {
        for (x, _) in line.chunks(side).enumerate().filter(|(_, run)| run.contains(&false)) {
            for row in &around(y / side, rows)[1..4] {
                around(x, columns)[1..4]
                    .iter()
                    .for_each(|column| is_near[row * columns + column] = true);
            }
        }
    }
    let block = |at: usize| at / canvas.width / side * columns + at % canvas.width / side;
    canvas.holes().filter(|&at| !is_near[block(at)]).count()
}
