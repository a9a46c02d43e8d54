//! Finding the patches that look like a given one.

use std::ops::Range;

use super::canvas::{AREA, Canvas, SIDE};

/// Positions searched along each axis. Likeness falls off quickly with distance.
pub(super) const WINDOW: usize = 24;
/// Patches in a stack: more than a patch has pixels, so that their covariance has full rank.
pub(super) const STACK: usize = 64;
/// The share of a difference in brightness that is forgiven, since shape matters more.
const FORGIVEN: f32 = 0.9;
/// The weight of a guessed pixel in a comparison, beside 1 for a known one.
const GUESS_WEIGHT: f32 = 0.5;
/// The low bits of a sorting key, which hold the position in the window.
const POSITION_BITS: u32 = (WINDOW * WINDOW).next_power_of_two() as u32 - 1;

/// A patch, by the position of its top left pixel, and its squared distance from the one sought.
pub(super) struct Match {
    pub corner: usize,
    pub distance: f32,
}

/// The corners that are searched around `at`, on an axis of `length` pixels.
pub(super) fn window(at: usize, length: usize) -> Range<usize> {
    let corners = length - SIDE + 1;
    let first = at.saturating_sub(WINDOW / 2).min(corners.saturating_sub(WINDOW));
    first..corners.min(first + WINDOW)
}

/// The patch at `(y, x)`, then the [`STACK`] − 1 of its window that are most like it, best first.
pub(super) fn similar(canvas: &Canvas, y: usize, x: usize) -> Vec<Match> {
    let (rows, columns) = (window(y, canvas.height), window(x, canvas.width));
    let own = y * canvas.width + x;
    let weights =
        canvas.patch(&canvas.missing, own).map(|hole| if hole { GUESS_WEIGHT } else { 1.0 });
    let forgiven = FORGIVEN / (weights.iter().sum::<f32>() * canvas.planes.len() as f32);

    let mut moments = [Moments::default(); WINDOW];
    for plane in &canvas.planes {
        // A copy of fixed size lets the loops unroll, and pads an image narrower than the window.
        let mut region = [[0.0; WINDOW + SIDE - 1]; WINDOW + SIDE - 1];
        for (line, row) in region.iter_mut().zip(rows.start..rows.end + SIDE - 1) {
            let pixels = &plane[row * canvas.width..][columns.start..columns.end + SIDE - 1];
            line[..pixels.len()].copy_from_slice(pixels);
        }
        let patch = canvas.patch(plane, own);
        for (moments, lines) in moments.iter_mut().zip(region.windows(SIDE)) {
            moments.add(lines, &patch, &weights);
        }
    }

    // Positive floats sort as their bits do.
    let mut keys = Vec::with_capacity(WINDOW * WINDOW);
    for (row, Moments { sums, squares }) in moments[..rows.len()].iter().enumerate() {
        keys.extend((0..columns.len()).map(|column| {
            let distance = (squares[column] - forgiven * sums[column] * sums[column]).abs();
            distance.to_bits() & !POSITION_BITS | (row * WINDOW + column) as u32
        }));
    }
    keys.swap_remove((y - rows.start) * columns.len() + x - columns.start);
    keys.select_nth_unstable(STACK - 2);
    keys.truncate(STACK - 1);
    keys.sort_unstable();
    let others = keys.into_iter().map(|key| {
        let position = (key & POSITION_BITS) as usize;
        let (row, column) = (rows.start + position / WINDOW, columns.start + position % WINDOW);
        Match {
            corner: row * canvas.width + column,
            distance: f32::from_bits(key & !POSITION_BITS),
        }
    });
    std::iter::once(Match { corner: own, distance: 0.0 }).chain(others).collect()
}

/// `Σ w·d` and `Σ w·d²` of the differences `d` from a patch, for one row of the window.
#[derive(Clone, Copy, Default)]
struct Moments {
    sums: [f32; WINDOW],
    squares: [f32; WINDOW],
}

impl Moments {
    fn add(
        &mut self,
        lines: &[[f32; WINDOW + SIDE - 1]],
        patch: &[f32; AREA],
        weights: &[f32; AREA],
    ) {
        let Self { mut sums, mut squares } = *self;
        for (dy, line) in lines[..SIDE].iter().enumerate() {
            for dx in 0..SIDE {
                let (own, weight) = (patch[dy * SIDE + dx], weights[dy * SIDE + dx]);
                for column in 0..WINDOW {
                    let difference = line[dx + column] - own;
                    sums[column] += weight * difference;
                    squares[column] += weight * difference * difference;
                }
            }
        }
        *self = Self { sums, squares };
    }
}
