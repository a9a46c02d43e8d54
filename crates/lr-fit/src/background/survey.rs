//! A first look at a sample of frames: their light, their median, and where objects hide it.

use lr_io::Frame;
use rayon::prelude::*;

use super::pack::{Colour, PACK, Pack, colour_at, vectorized};
use super::planes::{SMOOTH_WEIGHT, around, each, median, quartile, smooth};

/// Packs in one parallel task.
pub const TASK: usize = 64;
/// The least squared distance that counts as noise: one grey level in each channel.
const LEAST_SPREAD: f32 = 3.0;
/// A pixel stands out at this many times its median squared distance. Gaussian noise does that in
/// few pixels, and so in no majority of neighbours.
const STANDS_OUT: f32 = 4.0;
/// An object hides a pixel if over three quarters of its neighbourhood stand out.
const MOST_STANDING_OUT: u8 = SMOOTH_WEIGHT / 4 * 3;
/// A frame that is further from the median than most has this many times its excess allowed for,
/// since a change of light strikes some pixels much harder than the typical one.
const UNEVEN_LIGHT: f32 = 12.0;
/// Noise moves the brightness of a pixel by about this share.
const UNCHANGED: f32 = 0.03;
/// A black frame counts as this bright, so that it can be divided by its gain.
const LEAST_GAIN: f32 = 0.02;

/// The background as a matrix of rank one: a picture times each frame's gain.
pub struct Survey<'a> {
    pub frames: &'a [&'a Frame],
    pub gains: Vec<f32>,
    /// The median of the frames, each divided by its gain.
    pub picture: Vec<Colour>,
    /// Each pixel's median squared distance from that, averaged with its neighbours'.
    pub spread: Vec<f32>,
    /// What to add to the spread in each frame.
    pub excess: Vec<f32>,
    /// For each frame, 1 where no object or shadow is near.
    pub visible: Vec<Vec<u8>>,
}

impl<'a> Survey<'a> {
    /// What concerns a whole frame is judged from the pixels in `probes`.
    pub fn new(frames: &'a [&'a Frame], probes: &[usize]) -> Self {
        let gains = gains(frames, probes);
        let (picture, spread) = medians(frames, &gains);
        let spread = each(&smooth(&spread, frames[0].width()), |sum| {
            sum / f32::from(SMOOTH_WEIGHT) + LEAST_SPREAD
        });
        let mut survey =
            Self { frames, gains, picture, spread, excess: Vec::new(), visible: Vec::new() };
        let distance = |t, pixel| survey.residual_at(t, pixel).iter().map(|r| r * r).sum();
        let of_frame =
            |t| quartile(&mut probes.iter().map(|&p| distance(t, p)).collect::<Vec<_>>());
        let distances: Vec<f32> = (0..frames.len()).map(of_frame).collect();
        let usual = median(&mut distances.clone());
        survey.excess = each(&distances, |distance| UNEVEN_LIGHT * (distance - usual).max(0.0));
        survey.visible = (0..frames.len()).into_par_iter().map(|t| survey.uncovered(t)).collect();
        survey
    }

    /// Frame `t` less its background, in pack number `index`.
    #[inline(always)]
    pub fn residual(&self, t: usize, index: usize) -> Colour {
        Colour::load(self.frames[t].rgb(), index).plus(-self.gains[t], self.picture[index])
    }

    /// The same in one pixel.
    pub fn residual_at(&self, t: usize, pixel: usize) -> [f32; 3] {
        let (seen, usual) =
            (colour_at(self.frames[t], pixel), self.picture[pixel / PACK].lane(pixel));
        [0, 1, 2].map(|c| seen[c] - self.gains[t] * usual[c])
    }

    /// An object makes most neighbours stand out at once, which noise and leaves seldom do.
    fn uncovered(&self, t: usize) -> Vec<u8> {
        let (mut flags, width) = (vec![0; self.spread.len()], self.frames[t].width());
        vectorized!(for index in 0..self.picture.len() {
            let bound = (Pack::load(&self.spread, index) + self.excess[t]) * STANDS_OUT;
            self.residual(t, index).squared_length().above(bound).store(&mut flags, index);
        });
        let clear = each(&smooth(&flags, width), |votes| u8::from(votes <= MOST_STANDING_OUT));
        around(&clear, width, u8::min)
    }
}

/// How bright each frame is beside the median.
fn gains(frames: &[&Frame], probes: &[usize]) -> Vec<f32> {
    // The added level makes black beside black a ratio of 1.
    let brightness = |frame, pixel| colour_at(frame, pixel).iter().sum::<f32>() + 1.0;
    let table: Vec<Vec<f32>> =
        frames.iter().map(|frame| each(probes, |pixel| brightness(frame, pixel))).collect();
    let usual = |i| median(&mut table.iter().map(|row: &Vec<f32>| row[i]).collect::<Vec<_>>());
    let usual: Vec<f32> = (0..probes.len()).map(usual).collect();
    let of_frame = |row: &Vec<f32>| {
        let mut ratios: Vec<f32> =
            row.iter().zip(&usual).map(|(seen, usual)| seen / usual).collect();
        gain(&mut ratios).max(LEAST_GAIN)
    };
    table.iter().map(of_frame).collect()
}

/// A frame's gain, from its pixels' ratios to their usual brightness. It is their median, unless a
/// quarter are unchanged: then so is the light, however much of the picture an object covers.
pub fn gain(ratios: &mut [f32]) -> f32 {
    let near = |reach: f32| ratios.iter().copied().filter(move |ratio| (ratio - 1.0).abs() < reach);
    match 4 * near(UNCHANGED).count() >= ratios.len() {
        true => median(&mut near(3.0 * UNCHANGED).collect::<Vec<_>>()),
        false => median(ratios),
    }
}

/// Each pixel's median colour, and its median squared distance from that.
fn medians(frames: &[&Frame], gains: &[f32]) -> (Vec<Colour>, Vec<f32>) {
    let (pixels, count) = (frames[0].pixels(), frames.len());
    let mut picture = vec![Colour::default(); pixels.div_ceil(PACK)];
    let mut spread = vec![[0.0; PACK]; picture.len()];
    let (network, planes) = (sorting_network(count), frames.iter().map(|frame| frame.rgb()));
    let planes: Vec<_> = planes.collect();
    let tasks = picture.par_chunks_mut(TASK).zip(spread.par_chunks_mut(TASK)).enumerate();
    tasks.for_each(|(task, (picture, spread))| {
        let (mut seen, mut values) = (vec![Colour::default(); count], vec![Pack::ZERO; count]);
        vectorized!(for (offset, (usual, spread)) in picture.iter_mut().zip(spread).enumerate() {
            for t in 0..count {
                seen[t] = Colour::load(planes[t], task * TASK + offset);
            }
            for channel in 0..3 {
                for t in 0..count {
                    values[t] = seen[t].0[channel] * gains[t].recip();
                }
                usual.0[channel] = middle(&mut values, &network);
            }
            for t in 0..count {
                values[t] = seen[t].plus(-gains[t], *usual).squared_length();
            }
            *spread = middle(&mut values, &network).0;
        })
    });
    let mut spread = spread.into_flattened();
    spread.truncate(pixels);
    (picture, spread)
}

/// The lower median of each lane.
#[inline(always)]
fn middle(values: &mut [Pack], network: &[(usize, usize)]) -> Pack {
    for &(i, j) in network {
        let (a, b) = (values[i], values[j]);
        (values[i], values[j]) = (a.min(b), a.max(b));
    }
    values[(values.len() - 1) / 2]
}

/// The pairs that Batcher's odd-even merge sort orders in turn, whatever the values.
fn sorting_network(count: usize) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for level in 0..count.next_power_of_two().ilog2() {
        let run = 1 << level;
        for gap in (0..=level).rev().map(|power| 1 << power) {
            let lows = (gap % run..count).step_by(2 * gap).flat_map(|first| first..first + gap);
            let merged = |&(i, j): &(usize, usize)| j < count && i / (2 * run) == j / (2 * run);
            pairs.extend(lows.map(|low| (low, low + gap)).filter(merged));
        }
    }
    pairs
}
