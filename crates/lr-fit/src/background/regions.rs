//! The connected regions of a mask, as runs of pixels.

use std::ops::Range;

use memchr::memchr;

/// The mask's value for foreground. Background is 0.
pub const ON: u8 = 255;

/// Pixels that are joined through their sides.
pub struct Region<'a>(&'a [(usize, Range<usize>)]);

impl Region<'_> {
    /// Stretches of a row, as positions in the plane.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().map(|(_, run)| run.clone())
    }

    pub fn area(&self) -> usize {
        self.runs().map(|run| run.len()).sum()
    }

    /// The sum of `plane` over the region.
    pub fn total(&self, plane: &[u8]) -> usize {
        let sum =
            |run: Range<usize>| plane[run].iter().map(|&value| usize::from(value)).sum::<usize>();
        self.runs().map(sum).sum()
    }

    pub fn fill(&self, mask: &mut [u8], value: u8) {
        self.runs().for_each(|run| mask[run].fill(value));
    }
}

/// Runs, each after the number of its region and sorted by that.
pub struct Regions(Vec<(usize, Range<usize>)>);

impl Regions {
    /// The regions in which `mask` holds `value`, which is 0 or [`ON`].
    pub fn of(mask: &[u8], width: usize, value: u8) -> Self {
        // Until the end, a run's number is that of an earlier run in its region, or its own.
        let mut runs: Vec<(usize, Range<usize>)> = Vec::new();
        let mut above = 0;
        for (y, row) in mask.chunks(width).enumerate() {
            let mut x = 0;
            while let Some(start) = memchr(value, &row[x..]).map(|gap| x + gap) {
                x = memchr(!value, &row[start..]).map_or(width, |length| start + length);
                let (this, run) = (runs.len(), y * width + start..y * width + x);
                runs.push((this, run.clone()));
                while runs[above].1.end + width <= run.start {
                    above += 1;
                }
                let mut other = above;
                while runs[other].1.start + width < run.end {
                    let (a, b) = (root(&mut runs, other), root(&mut runs, this));
                    runs[a.max(b)].0 = a.min(b);
                    other += 1;
                }
            }
        }
        for run in 0..runs.len() {
            runs[run].0 = runs[runs[run].0].0;
        }
        runs.sort_by_key(|run| run.0);
        Self(runs)
    }

    pub fn iter(&self) -> impl Iterator<Item = Region<'_>> {
        self.0.chunk_by(|a, b| a.0 == b.0).map(Region)
    }
}

/// The first run of the region that holds `run`. It halves the path there.
fn root(runs: &mut [(usize, Range<usize>)], mut run: usize) -> usize {
    while runs[run].0 != run {
        runs[run].0 = runs[runs[run].0].0;
        run = runs[run].0;
    }
    run
}
