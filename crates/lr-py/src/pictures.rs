//! The fits of images and video.

use lr_fit::{Error, Frame, Layers, Masks, Pixels};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::arrays::Array;
use crate::options::Options;
use crate::pool::run;
use crate::report::report;
use crate::{Arguments, Reply};

/// The image is height × width × channels.
pub fn inpaint(arguments: &Arguments) -> Reply {
    let (image, mask, options): (Bound<PyAny>, Bound<PyAny>, _) = arguments.extract()?;
    let (py, options) = (arguments.py(), Options(options));
    let (mut image, settings) = (Array::<f64>::read(&image)?, options.settings()?);
    let missing: Vec<bool> = Array::<u8>::read(&mask)?.values.iter().map(|&on| on != 0).collect();
    let summary = run(&options, |control| {
        let [height, width, channels] = [0, 1, 2].map(|axis| image.shape[axis]);
        let samples = &mut image.values[..];
        let pixels = Pixels { width, height, channels, samples, missing: &missing };
        lr_fit::inpaint(pixels, &settings, control)
    })?;
    (image.into_numpy(py)?, report(py, &summary)?).into_py_any(py)
}

/// The clip is frames × height × width × channels, and the layers come back flat.
pub fn background(arguments: &Arguments) -> Reply {
    let (clip, options): (Bound<PyAny>, _) = arguments.extract()?;
    let (py, options) = (arguments.py(), Options(options));
    let (clip, settings) = (Array::<u8>::read(&clip)?, options.settings()?);
    let kind = if options.flag("raw_mask")? { Masks::Raw } else { Masks::Clean };
    let mut backgrounds = Vec::with_capacity(clip.values.len());
    let mut masks = Vec::with_capacity(clip.values.len() / clip.shape[3]);
    let summary = run(&options, |control| {
        let [height, width, channels] = [1, 2, 3].map(|axis| clip.shape[axis]);
        let frames = clip.values.chunks(height * width * channels).map(|samples| {
            let frame = Frame::from_interleaved(width, height, samples);
            frame.map_err(|problem| Error::Mismatch(problem.to_string()))
        });
        lr_fit::background(frames, &settings, kind, control, |batch| {
            let flat =
                |layers: Layers| [layers.background, layers.mask].map(|layer| layer.interleaved());
            for [background, mask] in batch.into_par_iter().map(flat).collect::<Vec<_>>() {
                backgrounds.extend(background);
                masks.extend(mask);
            }
            Ok(())
        })
    })?;
    let [backgrounds, masks] =
        [backgrounds, masks].map(|layer| Array::vector(layer).into_numpy(py));
    (backgrounds?, masks?, report(py, &summary)?).into_py_any(py)
}
