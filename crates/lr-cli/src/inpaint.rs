//! `lr inpaint`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use lr_fit::{Method, Settings, inpaint_image, masked_pixels, transparent_pixels};
use lr_io::{Image, ImageOutput, read_image};

use crate::report::Report;
use crate::session::Session;

/// Fill the missing pixels of an image
#[derive(Args)]
#[command(after_help = "\
With no --method, --rank or --lambda, the fit works on stacks of similar patches.
Any of them fits the whole image as one matrix instead. Known pixels never change.

Examples:
  lr inpaint photo.png --mask scratches.png -o mended.png
  lr inpaint erased.png -o mended.png
  lr inpaint photo.png --mask scratches.png --method mm --lambda 100 -o mended.png")]
pub struct Arguments {
    /// A PNG, JPEG, TIFF, PGM or PPM image; - is standard input
    image: PathBuf,
    /// An image of the same size, black where pixels are known [default: transparent ones are missing]
    #[arg(long)]
    mask: Option<PathBuf>,
    /// Write the result here, as .png, .tif, .pgm or .ppm
    #[arg(long, short, value_name = "OUT")]
    output: PathBuf,
    /// Fit the whole image with at most this many components
    #[arg(long, value_name = "R")]
    rank: Option<usize>,
    /// Fit the whole image with this penalty on the nuclear norm, in pixel levels
    #[arg(long, value_name = "L", allow_negative_numbers = true)]
    lambda: Option<f64>,
    /// auto, or a method of `lr complete` for the whole image, such as mm
    #[arg(long, value_name = "NAME", default_value = "auto")]
    method: Method,
}

impl Arguments {
    pub fn run(self, session: &mut Session) -> Result<Report> {
        let Self { rank, lambda, method, .. } = self;
        let settings =
            Settings { rank, lambda, method, seed: session.seed(), ..Settings::default() };
        let inputs: Vec<_> = self.mask.iter().chain([&self.image]).map(PathBuf::as_path).collect();
        session.claim(&self.output, &inputs)?;
        let output = ImageOutput::create(&self.output)?;
        let mut image = read_image(&self.image)?;
        output.check(&image)?;
        let missing = self.missing(&image)?;
        let summary =
            session.solve(|control| inpaint_image(&mut image, &missing, &settings, control))?;
        output.write(&image)?;

        let (holes, pixels) = (missing.iter().filter(|&&hole| hole).count(), missing.len());
        let Image { width, height, .. } = image;
        let kind = if image.colours() == 1 { "grey" } else { "colour" };
        let (name, bits) = (self.image.display(), image.samples.white().count_ones());
        Ok(Report {
            before: vec![format!(
                "{name}: {width} × {height} pixels, {kind}, {bits} bits; {holes} of {pixels} missing."
            )],
            summary: Some(summary),
            warnings: Vec::from_iter(
                (holes == 0).then(|| "no pixel is missing, so the result is a copy".into()),
            ),
            fields: vec![
                ("shape", [height, width].into()),
                ("known", (pixels - holes).into()),
                ("missing", holes.into()),
            ],
            ..Report::default()
        })
    }

    fn missing(&self, image: &Image) -> Result<Vec<bool>> {
        let name = self.image.display();
        let Some(path) = &self.mask else {
            let missing = transparent_pixels(image);
            ensure!(
                missing.contains(&true),
                "{name}: no pixel is transparent; mark the missing ones with --mask"
            );
            return Ok(missing);
        };
        let (mask, mask_name) = (read_image(path)?, path.display());
        let [theirs, ours] =
            [&mask, image].map(|image| format!("{} × {}", image.width, image.height));
        ensure!(
            theirs == ours,
            "{mask_name}: the mask is {theirs} pixels, but {name} is {ours} when upright"
        );
        let missing = masked_pixels(&mask);
        ensure!(
            missing.contains(&false),
            "{mask_name}: every pixel is marked as missing; known ones must be black"
        );
        Ok(missing)
    }
}
