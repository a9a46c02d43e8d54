//! From scores to a mask.

use std::ops::Range;

use super::evidence::Evidence;
use super::planes::{SMOOTH_WEIGHT, around, each, smooth};
use super::regions::{ON, Region, Regions};

/// The score at which a pixel is foreground by itself. Gaussian noise reaches it in one of 6,000.
const CERTAIN: u8 = 20;
/// In a vote, no pixel counts for more than four standard deviations, so a speck cannot win it.
const MOST_VOTE: u8 = 16;
/// The mean vote for foreground: midway between noise and [`MOST_VOTE`], which keeps edges in place.
const WINNING_VOTE: u16 = 9;
/// A region needs scores that add up to this: twenty pixels that are certain.
const LEAST_EVIDENCE: usize = 20 * CERTAIN as usize;
/// Gaps of up to twice this many pixels are closed, which is what a vote can leave undecided.
const CLOSING: usize = 2;
/// A hole is filled if it is at most this share of the picture. Larger ones lie between objects.
const PINHOLE: f32 = 0.002;
/// What looks like a shadow has something to cast it if this share of its region is solid.
const CASTER: f32 = 0.25;
/// A region with a mean score below this is too faint to be an object and its shadow.
const FAINT: usize = 2 * CERTAIN as usize;
/// An outline is sharp if this share of it cannot be shadow. Less than half, as a shadow may adjoin.
const SHARP: f32 = 0.4;

/// The pixels that are foreground on their own evidence.
pub fn raw(evidence: &Evidence) -> Vec<u8> {
    each(&evidence.solid, |score| if score >= CERTAIN { ON } else { 0 })
}

/// Whole regions, without specks and pinholes.
pub fn clean(evidence: &Evidence, width: usize) -> Vec<u8> {
    let (mut mask, changed) = (vote(&evidence.solid, width), vote(&evidence.changed, width));
    for region in Regions::of(&mask, width, ON).iter() {
        if region.total(&evidence.solid) < LEAST_EVIDENCE {
            region.fill(&mut mask, 0);
        }
    }
    // A plain, dark object passes for a shadow, except at its outline.
    for region in Regions::of(&changed, width, ON).iter() {
        let total = region.total(&evidence.changed);
        let is_faint = total < FAINT * region.area();
        if total >= LEAST_EVIDENCE
            && (is_faint || share(&region, &mask) < CASTER && is_sharp(&region, evidence))
        {
            region.fill(&mut mask, ON);
        }
    }
    let grown = (0..CLOSING).fold(mask, |mask, _| around(&mask, width, u8::max));
    let mut mask = (0..CLOSING).fold(grown, |mask, _| around(&mask, width, u8::min));
    fill_holes(&mut mask, &changed, width);
    mask
}

/// The pixels whose neighbourhood has a high mean score.
fn vote(scores: &[u8], width: usize) -> Vec<u8> {
    let votes = smooth(&each(scores, |score| u16::from(score.min(MOST_VOTE))), width);
    each(&votes, |votes| if votes > WINNING_VOTE * u16::from(SMOOTH_WEIGHT) { ON } else { 0 })
}

/// How much of `region` is on in `mask`.
fn share(region: &Region, mask: &[u8]) -> f32 {
    region.total(mask) as f32 / (usize::from(ON) * region.area()) as f32
}

fn is_sharp(region: &Region, evidence: &Evidence) -> bool {
    let ends = || region.runs().flat_map(|run| [run.start, run.end - 1]);
    let sharp = ends().filter(|&end| evidence.solid[end] >= CERTAIN).count();
    sharp as f32 >= SHARP * ends().count() as f32
}

/// Fills the holes that are small, or that have mostly `changed`.
fn fill_holes(mask: &mut [u8], changed: &[u8], width: usize) {
    let pixels = mask.len();
    let is_at_edge = |Range { start, end }: Range<usize>| {
        start < width || end + width > pixels || start % width == 0 || end % width == 0
    };
    for hole in Regions::of(mask, width, 0).iter().filter(|hole| !hole.runs().any(is_at_edge)) {
        if hole.area() as f32 <= PINHOLE * pixels as f32 || share(&hole, changed) >= 0.5 {
            hole.fill(mask, ON);
        }
    }
}
