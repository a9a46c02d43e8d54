//! How far each pixel of a frame is from its background, and from a shadow on that.

use lr_io::Frame;

use super::pack::{Colour, PACK, Pack, ROUND, vectorized};
use super::planes::{around, median, quartile};
use super::scenery::Scenery;

/// A shadow leaves at least this share of the light.
const DEEPEST_SHADOW: f32 = 0.5;
/// A shadow may miss the background's colour and texture by this share of what it takes away,
/// since the light that remains has another source.
const SHADOW_TINT: f32 = 0.12;
/// Noise in a dark place changes the hue by up to this squared distance, in grey levels.
const HUE_NOISE: f32 = 50.0;
/// Nine shares of the light add up to less than half of this, so one sum also holds their count.
const TALLY: f32 = 64.0;
/// The median score of Gaussian noise: that of χ² with three degrees of freedom.
const MEDIAN_SCORE: f32 = 2.37;
/// That is twice the lower quartile. A median beyond this many times it belongs to a large object.
const MOST_SKEW: f32 = 4.0;
/// A frame's own noise is judged from about this many packs.
const NOISE_PACKS: usize = 48;

/// A score is a squared distance in standard deviations of the pixel's noise, cut off at 255.
pub struct Evidence {
    /// Red, green and blue planes.
    pub background: Vec<u8>,
    /// The score against the background.
    pub changed: Vec<u8>,
    /// The lesser of that and the score against the background in shadow.
    pub solid: Vec<u8>,
}

impl Evidence {
    /// Compares `frame` with the background that has these `weights`.
    pub fn new(frame: &Frame, scenery: &Scenery, weights: &[f32]) -> Self {
        let (pixels, seen) = (frame.pixels(), frame.rgb());
        let (mut background, mut light) =
            (vec![0; 3 * pixels], vec![[0.0; PACK]; scenery.precision.len()]);
        let (red, rest) = background.split_at_mut(pixels);
        let (green, blue) = rest.split_at_mut(pixels);
        vectorized!(for (index, light) in light.iter_mut().enumerate() {
            let (behind, seen) = (scenery.colour(index, weights), Colour::load(seen, index));
            let Colour([r, g, b]) = behind;
            r.store(red, index);
            g.store(green, index);
            b.store(blue, index);
            *light = dimming(seen, behind).0;
        });
        // A shadow dims neighbours alike, so the texture under it survives. An object's does not.
        let light = around(&light.as_flattened()[..pixels], frame.width(), |a, b| a + b);

        let behind = [&*red, &*green, &*blue];
        let calm = noise_level(seen, behind, scenery).recip();
        let (mut changed, mut solid) = (vec![0; pixels], vec![0; pixels]);
        vectorized!(for (index, precision) in scenery.precision.iter().enumerate() {
            let behind = Colour::load(behind, index);
            let residual = Colour::load(seen, index).plus(-1.0, behind);
            let score = precision.score(residual);
            let shade = Pack::from(1.0) - mean_light(Pack::load(&light, index));
            let rest = residual.plus(shade, behind);
            let allowed = behind.squared_length() * shade * shade * SHADOW_TINT.powi(2);
            let unexplained = Pack::from(1.0) - allowed / rest.squared_length().max(1.0);
            (score * calm).store(&mut changed, index);
            ((precision.score(rest) * unexplained).min(score) * calm).store(&mut solid, index);
        });
        Self { background, changed, solid }
    }
}

/// [`TALLY`] plus the share of the light that is left, where `seen` has the hue of `behind`. It is 0
/// elsewhere, so that an object does not spoil the estimate for the shadow beside it.
#[inline(always)]
fn dimming(seen: Colour, behind: Colour) -> Pack {
    let ratio = seen.brightness() / behind.brightness().max(1.0);
    let tint = seen.plus(Pack::ZERO - ratio, behind).squared_length();
    let allowed = behind.squared_length() * (SHADOW_TINT * DEEPEST_SHADOW).powi(2) + HUE_NOISE;
    allowed.above(tint) * (ratio.min(2.0) + TALLY)
}

/// The mean share of the light in a sum of [`dimming`]s, within the range of a shadow.
#[inline(always)]
fn mean_light(sum: Pack) -> Pack {
    let count = sum * TALLY.recip() + ROUND - ROUND;
    ((sum - count * TALLY) / count.max(1.0)).max(DEEPEST_SHADOW).min(1.0)
}

/// How many times noisier than the sample this frame is, in variance, and at least 1.
fn noise_level(seen: [&[u8]; 3], behind: [&[u8]; 3], scenery: &Scenery) -> f32 {
    /// Successive multiples of the golden ratio spread evenly, whatever the picture's width.
    const GOLDEN: f64 = 0.618_033_988_749_895;
    let packs = scenery.precision.len();
    let scores = (0..NOISE_PACKS).map(|k| {
        let index = ((k as f64 * GOLDEN).fract() * packs as f64) as usize;
        let residual = Colour::load(seen, index).plus(-1.0, Colour::load(behind, index));
        scenery.precision[index].score(residual).0
    });
    let mut scores = scores.collect::<Vec<_>>().into_flattened();
    let bound = MOST_SKEW * quartile(&mut scores);
    (median(&mut scores).min(bound) / MEDIAN_SCORE).max(1.0)
}
