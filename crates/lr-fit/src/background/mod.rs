//! Video from a fixed camera as a background of low rank and the objects in front of it.

mod courses;
mod evidence;
mod mask;
mod pack;
mod planes;
mod projection;
mod regions;
mod scenery;
mod survey;
mod window;

use std::sync::atomic::Ordering;
use std::time::Instant;

use lr_core::{Control, Report, Status};
use lr_io::Frame;
use rayon::prelude::*;

use self::window::{Backdrop, Window};
use crate::summary::counted;
use crate::{Error, Method, Settings, Summary};

/// Frames that are separated together, and handed on together.
const BATCH: usize = 32;

/// What a mask holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Masks {
    /// Whole regions, without specks and pinholes.
    #[default]
    Clean,
    /// Each pixel on its own evidence.
    Raw,
}

/// The two layers of a frame.
#[derive(Debug)]
pub struct Layers<'a> {
    /// The frame as it was given.
    pub frame: &'a Frame,
    /// The scene without objects and shadows. It is grey if the frame is.
    pub background: Frame,
    /// Grey, with 255 for foreground and 0 elsewhere.
    pub mask: Frame,
}

/// Separates `frames`, and hands their layers to `deliver` in order, a few at a time.
///
/// It holds a window of a few hundred frames, however long the clip. Of the `settings` it reads
/// `rank` (the most components), `method` and `seed`. When cancelled or out of time it stops early,
/// after some frames at least, and the status says so.
///
/// ```
/// use lr_fit::{Control, Frame, Masks, Settings, background};
///
/// let frames = (0..10).map(|t| {
///     let pixels: Vec<u8> = (0..16).map(|pixel| if pixel == t { 20 } else { 100 }).collect();
///     Ok(Frame::from_interleaved(4, 4, &pixels).expect("16 grey pixels"))
/// });
/// let mut masks = Vec::new();
/// background(frames, &Settings::default(), Masks::Raw, &Control::default(), |batch| {
///     masks.extend(batch.into_iter().map(|layers| layers.mask.interleaved()));
///     Ok(())
/// })?;
/// assert_eq!(masks[2][..4], [0, 0, 255, 0]);
/// # Ok::<(), lr_fit::Error>(())
/// ```
pub fn background(
    frames: impl IntoIterator<Item = Result<Frame, Error>>,
    settings: &Settings,
    masks: Masks,
    control: &Control,
    mut deliver: impl FnMut(Vec<Layers>) -> Result<(), Error>,
) -> Result<Summary, Error> {
    check(settings)?;
    control.check()?;
    let started = Instant::now();
    let interruption = || {
        let is_late = control.time_limit.is_some_and(|limit| started.elapsed() >= limit);
        let is_cancelled = control.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed));
        is_cancelled.then_some(Status::Cancelled).or(is_late.then_some(Status::TimeLimit))
    };
    let mut window = Window::new(frames.into_iter());
    let mut report = Report { status: Status::Converged, trace: Vec::new() };
    let (mut rank, mut done, mut stopped) = (0, 0, None);
    'clip: while window.advance()? {
        let (backdrop, latest) = Backdrop::fit(&window.frames, done as u64, settings, control)?;
        rank = rank.max(backdrop.rank());
        if report.status == Status::Converged {
            report = latest;
        }
        for batch in window.due().chunks(BATCH) {
            stopped = interruption().filter(|_| done > 0);
            if stopped.is_some() {
                break 'clip;
            }
            deliver(batch.par_iter().map(|frame| backdrop.separate(frame, masks)).collect())?;
            done += batch.len();
        }
    }
    if done == 0 {
        return Err(Error::Mismatch("the clip has no frames".into()));
    }

    report.status = stopped.unwrap_or(report.status);
    let frames = counted(done, "frame");
    let problem = format!("a background of low rank behind {frames}");
    let mut summary = Summary::new(settings.method.name(), problem, rank, report);
    if stopped.is_some() {
        summary.warnings.push(format!("only the first {frames} of the clip were separated"));
    } else if done < 3 {
        summary.warnings.push(format!("{frames} cannot show what is background: give 3 or more"));
    }
    Ok(summary)
}

fn check(settings: &Settings) -> Result<(), Error> {
    if settings.rank == Some(0) {
        return Err(Error::Settings("--rank must be at least 1".into()));
    }
    match settings.method {
        Method::Auto | Method::Sgm | Method::Alm | Method::Apg => Ok(()),
        other => Err(Error::Settings(format!(
            "--method {} does not separate video; methods for this problem: auto, sgm, alm, apg",
            other.name()
        ))),
    }
}
