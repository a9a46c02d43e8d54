//! `lr background`: the quality of its masks.

use lr_fit::{Control, Frame, Masks, Settings};
use lr_io::{Image, Samples};
use lr_sim::{Clip, Scene};

use crate::support::*;

pub fn save(folder: &Folder, name: &str, width: usize, height: usize, samples: Vec<u8>) {
    let image = Image::new(width, height, samples.len() / width / height, Samples::Eight(samples));
    std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    folder.write(name, image.to_png().unwrap());
}

pub fn load(folder: &Folder, name: &str) -> Vec<u8> {
    lr_io::read_image(folder.path(name)).unwrap().samples.into_eight()
}

/// Grey 100, except that pixel `t` is 20.
pub fn dotted(t: usize) -> Vec<u8> {
    (0..16).map(|pixel| if pixel == t { 20 } else { 100 }).collect()
}

/// Checks the results for [`dotted`] frames under `out`.
pub fn assert_finds_dots(folder: &Folder, name: impl Fn(usize) -> String) {
    for t in 0..10 {
        let mask: Vec<u8> = (0..16).map(|pixel| if pixel == t { 255 } else { 0 }).collect();
        assert_eq!(load(folder, &format!("out/mask/{}.png", name(t))), mask);
        let background = load(folder, &format!("out/background/{}.png", name(t)));
        assert!(background.iter().all(|&level| level == 100), "{background:?}");
    }
}

fn f1(found: &[u8], truth: &[bool]) -> f64 {
    let pairs = || found.iter().zip(truth).map(|(&level, &truth)| (level == 255, truth));
    let hits = pairs().filter(|&(found, truth)| found && truth).count() as f64;
    2.0 * hits / (2.0 * hits + pairs().filter(|(found, truth)| found != truth).count() as f64)
}

/// The F1 of all masks, and the mean error of the backgrounds in grey levels.
fn scores(scene: Scene, (width, height): (usize, usize), length: usize) -> (f64, f64) {
    let clip = Clip::new(scene, (width, height), length, 1).unwrap();
    let shots: Vec<_> = (0..length).map(|index| clip.shot(index)).collect();
    let frames =
        shots.iter().map(|shot| Ok(Frame::from_interleaved(width, height, &shot.pixels).unwrap()));
    let (mut masks, mut backgrounds) = (Vec::new(), Vec::new());
    lr_fit::background(frames, &Settings::default(), Masks::Clean, &Control::default(), |batch| {
        masks.extend(batch.iter().flat_map(|layers| layers.mask.interleaved()));
        backgrounds.extend(batch.iter().flat_map(|layers| layers.background.interleaved()));
        Ok(())
    })
    .unwrap();
    assert_eq!(masks.len(), length * width * height);
    let truth: Vec<bool> = shots.iter().flat_map(|shot| shot.mask.clone()).collect();
    let errors = backgrounds.iter().zip(shots.iter().flat_map(|shot| &shot.background));
    let error: f64 = errors.map(|(found, &truth)| f64::from(found.abs_diff(truth))).sum();
    (f1(&masks, &truth), error / backgrounds.len() as f64)
}

#[test]
fn every_method_finds_one_dark_pixel_in_each_frame() {
    let folder = Folder::with("");
    (0..10).for_each(|t| save(&folder, &format!("in/f{t}.png"), 4, 4, dotted(t)));
    for method in ["auto", "sgm", "alm", "apg"] {
        let report = folder.json(&format!("background in -o out --raw-mask --method {method}"), 0);
        assert_eq!([&report["frames"], &report["foreground"], &report["rank"]], [10, 10, 1]);
        assert_finds_dots(&folder, |t| format!("f{t}"));
    }
    folder.refuses("background in -o out --method svt", &["auto, sgm, alm, apg"]);
    folder.refuses("background in -o out --rank 0", &["--rank"]);
}

#[test]
fn generated_clips_are_separated() {
    for scene in Scene::ALL {
        let (f1, error) = scores(scene, (125, 91), 100);
        let is_still = scene != Scene::MovingTexture;
        assert!(f1 > 0.9 && (error < 1.5 || !is_still), "{scene:?}: F1 {f1}, error {error}");
    }
}

#[test]
fn light_is_followed_through_several_windows() {
    let (f1, error) = scores(Scene::DriftingLight, (64, 48), 700);
    assert!(f1 > 0.9 && error < 1.0, "F1 {f1}, error {error}");
}

#[test]
fn the_man_stands_out_from_the_waving_trees() {
    let data = repository().join("../shared/data/video/wavingtrees");
    if !data.exists() {
        return println!("SKIPPED: {} is absent", data.display());
    }
    let folder = Folder::with("");
    let mut command = folder.command("background -o out -q");
    assert!(command.arg(data.join("frames")).status().unwrap().success());
    let truth = lr_io::read_image(data.join("truth/00247.png")).unwrap();
    let levels = truth.samples.into_eight();
    let truth: Vec<bool> = levels.chunks(truth.channels).map(|pixel| pixel[0] >= 128).collect();
    let score = f1(&load(&folder, "out/mask/00247.png"), &truth);
    assert!(score >= 0.97, "F1 {score}");
}

/// The masks of 40 grey frames of 40 × 40, whose pixels are `level(t, x, y)`.
fn masks_of(level: impl Fn(usize, usize, usize) -> usize) -> Vec<Vec<u8>> {
    let frames = (0..40).map(|t| {
        let pixels: Vec<u8> = (0..1600).map(|p| level(t, p % 40, p / 40) as u8).collect();
        Ok(Frame::from_interleaved(40, 40, &pixels).unwrap())
    });
    let mut masks = Vec::new();
    let summary = lr_fit::background(
        frames,
        &Settings::default(),
        Masks::Clean,
        &Control::default(),
        |batch| {
            masks.extend(batch.iter().map(|layers| layers.mask.interleaved()));
            Ok(())
        },
    );
    assert_eq!(summary.unwrap().status, lr_fit::Status::Converged);
    masks
}

#[test]
fn an_object_may_be_as_plain_as_a_shadow_or_fill_most_of_a_frame() {
    let plain: fn(usize, usize, usize) -> bool = |t, x, y| (t..t + 10).contains(&x) && y / 10 == 1;
    for covers in [plain, |t, x, _| t == 20 && x < 26] {
        let masks = masks_of(|t, x, y| if covers(t, x, y) { 110 } else { 150 });
        let truth: Vec<bool> = (0..1600).map(|p| covers(20, p % 40, p / 40)).collect();
        assert!(f1(&masks[20], &truth) > 0.9, "F1 {}", f1(&masks[20], &truth));
    }
}

#[test]
fn a_lamp_that_is_switched_on_is_no_object() {
    let masks =
        masks_of(|t, x, y| 60 + (x * 7 + y * 13) % 30 + if t < 28 { 0 } else { 10 + 2 * x });
    assert!(masks.iter().flatten().all(|&level| level == 0));
}
