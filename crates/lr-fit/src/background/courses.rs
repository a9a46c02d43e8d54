//! How the background's components vary over time, from robust PCA on a sample of pixels.

use lr_core::faer::Mat;
use lr_core::{Control, Report, Status};

use super::planes::median;
use super::survey::Survey;
use crate::{Error, Method, Settings, rpca};

/// The most components unless told otherwise: light has a strength, a colour and a direction.
const DEFAULT_RANK: usize = 4;
/// Each pixel is regressed on the courses, and needs this many frames for each of them.
const FRAMES_PER_COMPONENT: usize = 4;
/// The solver sees this many pixels. A course averages over them, so it is far finer than the noise.
const PIXELS: usize = 256;
/// A component must move the typical pixel by this share of its usual distance from the median.
/// Light reaches most of the picture, and an object does not.
const LEAST_EFFECT: f32 = 0.2;
/// The solver's tolerance unless told otherwise. Frames hold fewer than three digits.
const TOLERANCE: f64 = 1e-4;

/// The weight of each component in each frame of the survey, with a mean square near 1. The first
/// is the gain, and the others are found in what that leaves.
pub fn courses(
    survey: &Survey,
    probes: &[usize],
    settings: &Settings,
    control: &Control,
) -> Result<(Vec<Vec<f32>>, Report), Error> {
    let (count, probes) = (survey.frames.len(), &probes[..probes.len().min(PIXELS)]);
    let rank = settings.rank.unwrap_or(DEFAULT_RANK);
    let spare = rank.min(count / FRAMES_PER_COMPONENT).min(probes.len()).saturating_sub(1);
    let residuals = Mat::from_fn(3 * probes.len(), count, |row, t| {
        let pixel = probes[row / 3];
        match survey.visible[t][pixel] {
            0 => f64::NAN,
            _ => (survey.residual_at(t, pixel)[row % 3] / survey.spread[pixel].sqrt()).into(),
        }
    });
    let mut courses = vec![survey.gains.clone()];
    let is_still = residuals.col_iter().all(|frame| !frame.iter().any(|value| value.abs() > 0.0));
    if spare == 0 || is_still {
        return Ok((courses, Report { status: Status::Converged, trace: Vec::new() }));
    }

    let finds_rank = matches!(settings.method, Method::Alm | Method::Apg);
    let settings = Settings { rank: (!finds_rank).then_some(spare), ..settings.clone() };
    let control = Control { tolerance: control.tolerance.or(Some(TOLERANCE)), ..*control };
    let fit = rpca(residuals.as_ref(), &settings, &control)?;
    let svd = fit.model.factors().svd()?;
    let root = (count as f64).sqrt();
    for (k, size) in svd.s.iter().enumerate() {
        let mut effects: Vec<_> =
            svd.u.col(k).iter().map(|u| (u.abs() * size / root) as f32).collect();
        if courses.len() <= spare && median(&mut effects) > LEAST_EFFECT {
            courses.push(svd.v.col(k).iter().map(|v| (v * root) as f32).collect());
        }
    }
    Ok((courses, Report { status: fit.summary.status, trace: fit.summary.trace }))
}
