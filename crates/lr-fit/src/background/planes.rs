//! Filters and order statistics over whole planes.

use std::ops::Add;

use super::pack::vectorized;

/// Combines each pixel's 3 × 3 neighbourhood, in which the picture's edge is repeated.
pub fn around<T: Copy + Default>(plane: &[T], width: usize, join: impl Fn(T, T) -> T) -> Vec<T> {
    let along = |plane: &[T], step: usize| {
        let mut out = vec![T::default(); plane.len()];
        if let Some(ahead) = plane.get(2 * step..) {
            let neighbours = plane.iter().zip(&plane[step..]).zip(ahead);
            vectorized!(for (out, ((&a, &b), &c)) in out[step..].iter_mut().zip(neighbours) {
                *out = join(join(a, b), c);
            });
        }
        out
    };
    let mend = |out: &mut [T], plane: &[T], first: usize, last: usize, step: usize| {
        let step = step.min(last - first);
        out[first] = join(join(plane[first], plane[first]), plane[first + step]);
        out[last] = join(join(plane[last], plane[last]), plane[last - step]);
    };
    let mut tall = along(plane, width);
    (0..width).for_each(|x| mend(&mut tall, plane, x, plane.len() - width + x, width));
    let mut square = along(&tall, 1);
    (0..plane.len()).step_by(width).for_each(|at| mend(&mut square, &tall, at, at + width - 1, 1));
    square
}

/// The weights of [`smooth`] add up to this.
pub const SMOOTH_WEIGHT: u8 = 81;

/// Sums each pixel's 5 × 5 neighbourhood, with the weights (1, 2, 3, 2, 1) along each side.
pub fn smooth<T: Copy + Default + Add<Output = T>>(plane: &[T], width: usize) -> Vec<T> {
    around(&around(plane, width, T::add), width, T::add)
}

/// Applies `change` to each pixel.
pub fn each<T: Copy, U: Copy + Default>(plane: &[T], change: impl Fn(T) -> U) -> Vec<U> {
    let mut out = vec![U::default(); plane.len()];
    vectorized!(for (out, &value) in out.iter_mut().zip(plane) {
        *out = change(value);
    });
    out
}

/// The upper median. It reorders `values`, of which there must be some.
pub fn median(values: &mut [f32]) -> f32 {
    *values.select_nth_unstable_by(values.len() / 2, f32::total_cmp).1
}

/// The lower quartile, which holds while objects cover up to three quarters of a frame.
pub fn quartile(values: &mut [f32]) -> f32 {
    *values.select_nth_unstable_by(values.len() / 4, f32::total_cmp).1
}
