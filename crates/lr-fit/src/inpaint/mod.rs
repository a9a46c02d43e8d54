//! Filling the holes in an image.

mod borrow;
mod canvas;
mod file;
mod pixels;
mod rounds;
mod search;
mod smooth;
mod stack;

use std::time::Instant;

use lr_core::{Report, run};
use lr_linalg::faer::Mat;

use self::canvas::SIDE;
pub use self::file::{inpaint_image, masked_pixels, transparent_pixels};
pub use self::pixels::{Pixels, Sample};
use self::rounds::Rounds;
use self::search::{STACK, WINDOW};
use crate::summary::counted;
use crate::{Control, Entries, Error, Settings, Status, Summary, complete};

/// The shortest side at which an image has enough patches for a stack.
const SHORTEST_SIDE: usize = STACK.isqrt() + SIDE;

/// Fills the missing pixels in place. No other sample is written, and no missing one is read.
///
/// With default settings, stacks of similar patches are each taken to be nearly low-rank. A rank, a
/// penalty or a method instead [`complete`]s the whole image as one matrix, with its channels side
/// by side. So does an image that is too small for patches.
///
/// ```
/// use lr_fit::{Control, Pixels, Settings, inpaint};
///
/// let mut samples: [u8; 9] = [20, 40, 60, 40, 80, 0, 60, 120, 180];
/// let missing = samples.map(|sample| sample == 0);
/// let pixels = Pixels { width: 3, height: 3, channels: 1, samples: &mut samples, missing: &missing };
/// inpaint(pixels, &Settings::default(), &Control::default())?;
/// assert_eq!(samples[5], 120);
/// # Ok::<(), lr_fit::Error>(())
/// ```
pub fn inpaint<T: Sample>(
    pixels: Pixels<'_, T>,
    settings: &Settings,
    control: &Control,
) -> Result<Summary, Error> {
    pixels.check()?;
    control.check()?;
    let is_small = pixels.width.min(pixels.height) < SHORTEST_SIDE;
    let is_default = settings.is_automatic() && settings.rank.is_none();
    if !is_default || (is_small && pixels.empty_lines() == (0, 0)) {
        as_one_matrix(pixels, settings, control)
    } else {
        by_patches(pixels, is_small, control)
    }
}

fn by_patches<T: Sample>(
    mut pixels: Pixels<'_, T>,
    is_small: bool,
    control: &Control,
) -> Result<Summary, Error> {
    let started = Instant::now();
    let (mut canvas, scale) = pixels.to_canvas();
    smooth::fill(&mut canvas);
    let mut summary = if is_small {
        let report = Report { status: Status::Converged, trace: Vec::new() };
        Summary::new("smooth", "the smoothest fill, for want of patches".into(), 0, report)
    } else {
        borrow::add_detail(&mut canvas);
        let report = run(&mut Rounds::new(&mut canvas, control, started), control)?;
        let rank = report.trace.iter().rev().map(|record| record.step.rank).find(|&rank| rank > 0);
        let problem =
            format!("stacks of {STACK} similar {SIDE} × {SIDE} patches, each nearly low-rank");
        Summary::new("patches", problem, rank.unwrap_or(0), report)
    };
    pixels.fill(|at, channel| scale.restore(canvas.planes[channel][at], channel));
    let remote = smooth::remote_pixels(&canvas, WINDOW);
    if remote > 0 {
        summary.warnings.push(format!(
            "{} far from any known pixel got only a smooth blend; is the mask inverted?",
            counted(remote, "pixel")
        ));
    }
    Ok(summary)
}

fn as_one_matrix<T: Sample>(
    mut pixels: Pixels<'_, T>,
    settings: &Settings,
    control: &Control,
) -> Result<Summary, Error> {
    let Pixels { width, height, channels, .. } = pixels;
    let (rows, columns) = pixels.empty_lines();
    if rows + columns > 0 {
        return Err(Error::Settings(format!(
            "the mask covers {} and {} entirely, which a fit of the whole image cannot fill; \
             leave out --method, --rank and --lambda",
            counted(rows, "row"),
            counted(columns, "column")
        )));
    }
    let matrix = Mat::from_fn(height, width * channels, |y, column| {
        pixels.known(y * width + column % width, column / width).unwrap_or(f64::NAN)
    });
    let entries = Entries::from_dense(matrix.as_ref())?;
    drop(matrix);
    let fit = complete(&entries, settings, control)?;
    pixels.fill(|at, channel| fit.model.predict(at / width, channel * width + at % width));
    Ok(fit.summary)
}
