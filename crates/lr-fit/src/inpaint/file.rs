//! Images as files hold them: masks, alpha and bit depth.

use lr_io::{Image, Samples};

use super::{Pixels, Sample, inpaint, smooth};
use crate::{Control, Error, Settings, Summary};

/// The pixels whose alpha is zero.
pub fn transparent_pixels(image: &Image) -> Vec<bool> {
    let is_clear = |at: usize| image.samples.get((at + 1) * image.channels - 1) == 0;
    (0..image.width * image.height).map(|at| image.has_alpha() && is_clear(at)).collect()
}

/// The pixels that `mask` marks as missing: those that are neither black nor transparent. If there
/// are none, black strokes on a transparent layer are the marks.
pub fn masked_pixels(mask: &Image) -> Vec<bool> {
    let clear = transparent_pixels(mask);
    let is_lit = |at: usize| {
        (0..mask.colours()).any(|colour| mask.samples.get(at * mask.channels + colour) > 0)
    };
    let lit: Vec<_> = (0..clear.len()).map(|at| !clear[at] && is_lit(at)).collect();
    if lit.contains(&true) || !clear.contains(&true) {
        return lit;
    }
    clear.into_iter().map(|is_clear| !is_clear).collect()
}

/// [`inpaint`] on the colours of `image`. In the holes, alpha is blended from the pixels around.
pub fn inpaint_image(
    image: &mut Image,
    missing: &[bool],
    settings: &Settings,
    control: &Control,
) -> Result<Summary, Error> {
    let (Image { width, height, channels, .. }, has_alpha) = (&*image, image.has_alpha());
    let (width, height, channels) = (*width, *height, *channels);
    match &mut image.samples {
        Samples::Eight(samples) => with_alpha(
            Pixels { width, height, channels, samples, missing },
            has_alpha,
            settings,
            control,
        ),
        Samples::Sixteen(samples) => with_alpha(
            Pixels { width, height, channels, samples, missing },
            has_alpha,
            settings,
            control,
        ),
    }
}

fn with_alpha<T: Sample>(
    mut pixels: Pixels<'_, T>,
    has_alpha: bool,
    settings: &Settings,
    control: &Control,
) -> Result<Summary, Error> {
    if !has_alpha {
        return inpaint(pixels, settings, control);
    }
    pixels.check()?;
    let (count, all) = (pixels.channels - 1, || pixels.samples.chunks(pixels.channels));
    let mut colours: Vec<T> = all().flat_map(|pixel| &pixel[..count]).copied().collect();
    let mut alpha: Vec<T> = all().map(|pixel| pixel[count]).collect();
    let summary =
        inpaint(Pixels { channels: count, samples: &mut colours, ..pixels }, settings, control)?;
    let (mut opacity, scale) = Pixels { channels: 1, samples: &mut alpha, ..pixels }.to_canvas();
    smooth::fill(&mut opacity);
    pixels.fill(|at, channel| match channel < count {
        true => colours[at * count + channel].into(),
        false => scale.restore(opacity.planes[0][at], 0),
    });
    Ok(summary)
}
