//! An image under repair.

/// Pixels along a patch's side. Larger patches cost more, and have fewer close matches.
pub(super) const SIDE: usize = 6;
/// Pixels in a patch.
pub(super) const AREA: usize = SIDE * SIDE;

/// One plane of samples per channel, each row by row, and which pixels are guesses.
pub(super) struct Canvas {
    pub width: usize,
    pub height: usize,
    pub planes: Vec<Vec<f32>>,
    pub missing: Vec<bool>,
}

impl Canvas {
    /// The positions of the missing pixels, in order.
    pub fn holes(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.missing.len()).filter(|&at| self.missing[at])
    }

    /// The patch of `plane` whose top left pixel is at `corner`.
    pub fn patch<T: Copy + Default>(&self, plane: &[T], corner: usize) -> [T; AREA] {
        let mut patch = [T::default(); AREA];
        for (y, row) in patch.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
            row.copy_from_slice(&plane[corner + y * self.width..][..SIDE]);
        }
        patch
    }

    /// Whether the patch at `corner` lacks a pixel.
    pub fn has_hole(&self, corner: usize) -> bool {
        self.patch(&self.missing, corner).contains(&true)
    }
}
