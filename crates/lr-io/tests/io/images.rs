//! Images, in and out.

use std::fs;

use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, ImageEncoder};
use lr_io::{Image, ImageOutput, Samples, read_image};

use crate::Folder;

fn ramp(channels: usize, deep: bool) -> Image {
    let levels = (0..40 * 24 * channels).map(|index| (index * index * 31) as u16);
    let samples = match deep {
        true => Samples::Sixteen(levels.collect()),
        false => Samples::Eight(levels.map(|level| (level >> 4) as u8).collect()),
    };
    Image::new(40, 24, channels, samples)
}

/// 16 wide and 8 high as stored, bright on the left, and tagged to be turned clockwise.
fn turned_jpeg() -> Vec<u8> {
    let exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0\xff\xd9";
    let pixels: Vec<u8> = (0..128).map(|index| if index % 16 < 8 { 250 } else { 0 }).collect();
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new(&mut bytes);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    encoder.write_image(&pixels, 16, 8, ExtendedColorType::L8).unwrap();
    bytes
}

#[test]
fn every_sample_survives_and_half_a_file_is_refused() {
    let folder = Folder::new();
    let kinds: [(_, &[usize]); 3] =
        [("a.png", &[1, 2, 3, 4]), ("a.TIF", &[1, 3, 4]), ("a.pnm", &[1, 3])];
    for (name, channels) in kinds {
        for image in channels.iter().flat_map(|&count| [ramp(count, false), ramp(count, true)]) {
            ImageOutput::create(folder.path(name)).unwrap().write(&image).unwrap();
            let back = read_image(folder.path(name)).unwrap();
            assert_eq!((back.width, back.channels), (40, image.channels));
            assert_eq!(back.samples, image.samples, "{name}");

            let bytes = fs::read(folder.path(name)).unwrap();
            let error = read_image(folder.with(name, &bytes[..bytes.len() / 2])).unwrap_err();
            assert!(error.to_string().contains(&format!("{name}: the image is truncated")));
        }
    }
}

#[test]
fn a_twelve_bit_pgm_keeps_its_scale() {
    let folder = Folder::new();
    let mut bytes = b"P5\n64 64\n4095\n".to_vec();
    bytes.extend((0..4096).flat_map(u16::to_be_bytes));
    let image = read_image(folder.with("in.pgm", &bytes)).unwrap();
    ImageOutput::create(folder.path("out.pgm")).unwrap().write(&image).unwrap();
    assert_eq!(fs::read(folder.path("out.pgm")).unwrap(), bytes);
}

#[test]
fn a_jpeg_is_turned_upright_and_must_be_whole() {
    let (folder, bytes) = (Folder::new(), turned_jpeg());
    let image = read_image(folder.with("a.jpg", &bytes)).unwrap();
    assert_eq!((image.width, image.height), (8, 16));
    assert!(image.samples.get(7) > 240 && image.samples.get(120) < 10);
    let error = read_image(folder.with("cut.jpg", &bytes[..bytes.len() - 4])).unwrap_err();
    assert!(error.to_string().contains("cut.jpg: the image is truncated"));
}

#[test]
fn what_cannot_be_read_or_kept_is_refused() {
    let folder = Folder::new();
    let refusal =
        |content: &str| read_image(folder.with("a.pgm", content)).unwrap_err().to_string();
    assert!(refusal("P5\n90000 80000\n255\n").contains("90000 × 80000 pixels is over the limit"));
    assert!(refusal("1,2\n3,4\n").contains("not a PNG"));

    let earlier = folder.with("old.ppm", "earlier");
    assert!(ImageOutput::create(&earlier).unwrap().write(&ramp(4, false)).is_err());
    assert_eq!(fs::read(earlier).unwrap(), b"earlier");
    assert!(ImageOutput::create(folder.path("lossy.jpg")).is_err());
}
