//! `lr background`

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use lr_fit::{Layers, Masks, Method, Settings};
use lr_io::{LayerFolders, Preview, Video};
use rayon::prelude::*;

use crate::report::{Report, significant};
use crate::session::{Session, resolve};

const LAYERS: [&str; 2] = ["mask", "background"];

/// Separate a fixed camera's video into its background and masks of what moves
#[derive(Args)]
#[command(after_help = "\
It writes DIR/mask/NAME.png, with 255 for foreground, and DIR/background/NAME.png.
NAME is the frame's file stem, or its index from 00000.

Examples:
  lr background frames/ -o out
  lr background clip.y4m -o out --preview out/preview.y4m")]
pub struct Arguments {
    /// A folder of images, a .y4m file, or any video that ffmpeg reads; - is .y4m on standard input
    #[arg(value_name = "VIDEO_OR_FOLDER")]
    input: PathBuf,
    /// The folder for the results
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,
    /// Give the background at most this many components [default: 4]
    #[arg(long, value_name = "R")]
    rank: Option<usize>,
    /// auto, alm, apg or sgm
    #[arg(long, value_name = "NAME", default_value = "auto")]
    method: Method,
    /// Judge each pixel alone, and skip the clean-up of the masks
    #[arg(long)]
    raw_mask: bool,
    /// Also write a video of each frame beside its background and mask
    #[arg(long, value_name = "VIDEO")]
    preview: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let Self { rank, method, .. } = self;
        let settings = Settings { rank, method, seed: session.seed(), ..Settings::default() };
        let masks = if self.raw_mask { Masks::Raw } else { Masks::Clean };
        for path in LAYERS.map(|layer| self.output.join(layer)).iter().chain(&self.preview) {
            ensure!(
                resolve(path) != resolve(&self.input),
                "{}: this is also the input, which writing would destroy",
                path.display()
            );
        }
        let mut video = Video::open(&self.input)?;
        let folders = LayerFolders::create(&self.output, LAYERS)?;
        let mut preview = self.preview.map(|path| Preview::create(path, &video)).transpose()?;

        let (mut reading, mut writing) = (Duration::ZERO, Duration::ZERO);
        let (mut count, mut covered) = (0, 0);
        let frames = std::iter::from_fn(|| timed(&mut reading, || video.next()));
        let mut write = |batch: Vec<Layers>| {
            batch
                .par_iter()
                .try_for_each(|layers| folders.write([&layers.mask, &layers.background]))?;
            for Layers { frame, background, mask } in &batch {
                preview.iter_mut().try_for_each(|video| video.write([frame, background, mask]))?;
                let foreground =
                    mask.rgb()[0].iter().map(|&level| u32::from(level > 0)).sum::<u32>();
                (count, covered) = (count + 1usize, covered + u64::from(foreground));
            }
            Ok(())
        };
        let summary = session.solve(|control| {
            let frames = frames.map(|frame| Ok(frame?));
            lr_fit::background(frames, &settings, masks, control, |batch| {
                timed(&mut writing, || write(batch))
            })
        })?;
        session.set_apart(reading, writing);
        preview.map_or(Ok(()), Preview::commit)?;
        folders.commit()?;

        let (width, height) = video.size().unwrap_or_default();
        let share = significant(100.0 * covered as f64 / (count * width * height) as f64, 2);
        Ok(Report {
            before: vec![format!("Read {}: frames of {width} × {height}.", self.input.display())],
            summary: Some(summary),
            after: vec![format!(
                "Wrote masks and backgrounds under {}. {share}% of the pixels are foreground.",
                self.output.display()
            )],
            fields: vec![
                ("frames", count.into()),
                ("shape", [height, width].into()),
                ("foreground", covered.into()),
            ],
            ..Report::default()
        })
    }
}

/// Adds the time that `work` takes to `total`.
fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let (started, result) = (Instant::now(), work());
    *total += started.elapsed();
    result
}
