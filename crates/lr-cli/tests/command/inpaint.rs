//! `lr inpaint`

use lr_io::{Image, Samples, read_image};

use crate::support::{Folder, assert_mentions};

const MASK: &str = "P2 3 3 255 0 0 0 0 0 1 0 0 0\n";

fn rank_one(hidden: u8) -> Folder {
    let folder = Folder::with("");
    folder.write("in.pgm", format!("P2 3 3 255 20 40 60 40 80 {hidden} 60 120 180\n"));
    folder.write("mask.pgm", MASK);
    folder
}

fn samples(folder: &Folder, name: &str) -> Samples {
    read_image(folder.path(name)).unwrap().samples
}

#[test]
fn a_tiny_image_is_completed_whatever_its_hole_held() {
    for (hidden, options) in [(255, ""), (0, ""), (9, "--method mm"), (9, "--rank 1")] {
        let folder = rank_one(hidden);
        let printed =
            folder.run(&format!("inpaint in.pgm --mask mask.pgm -o out.png {options}"), 0);
        assert_mentions(&printed.err, &["1 of 9 missing"]);
        let expected = vec![20, 40, 60, 40, 80, 120, 60, 120, 180];
        assert_eq!(samples(&folder, "out.png"), Samples::Eight(expected), "{options}");
    }
}

#[test]
fn transparent_pixels_are_filled_at_sixteen_bits() {
    let pixel = |at: u16| [1001 + at / 20 * 3, 50_001, 7, u16::MAX];
    let whole: Vec<_> = (0..400).flat_map(pixel).collect();
    let mut erased = whole.clone();
    erased[4 * 210..4 * 213].fill(0);
    let folder = Folder::with("");
    folder.write("in.png", Image::new(20, 20, 4, Samples::Sixteen(erased)).to_png().unwrap());
    assert_eq!(folder.json("inpaint in.png -o out.tif", 0)["missing"], 3);
    assert_eq!(samples(&folder, "out.tif"), Samples::Sixteen(whole));
}

#[test]
fn strokes_on_a_transparent_layer_are_a_mask() {
    for (layer, stroke) in [([255, 0], [255, 255]), ([0, 0], [0, 255]), ([0, 255], [255, 255])] {
        let folder = rank_one(0);
        let mask = (0..9).flat_map(|at| if at == 5 { stroke } else { layer }).collect();
        folder.write("mask.png", Image::new(3, 3, 2, Samples::Eight(mask)).to_png().unwrap());
        folder.run("inpaint in.pgm --mask mask.png -o out.pgm", 0);
        assert_eq!(samples(&folder, "out.pgm").get(5), 120);
    }
}

#[test]
fn bad_input_is_refused_by_name_and_spares_the_earlier_output() {
    let folder = rank_one(0);
    folder.write("out.png", "earlier");
    folder.write("small.pgm", "P2 2 2 255 0 0 0 255\n");
    folder.write("row.pgm", "P2 3 3 255 0 0 0 9 9 9 0 0 0\n");
    folder.write("cut.pgm", "P5 3 3 255 abc");
    folder.write("vast.pgm", "P5 90000 90000 255 abc");
    let cases: [(_, &[_]); 8] = [
        ("in.pgm --mask small.pgm -o out.png", &["small.pgm", "2 × 2", "3 × 3"]),
        ("in.pgm --mask in.pgm -o in.pgm", &["also an input"]),
        ("cut.pgm --mask mask.pgm -o out.png", &["cut.pgm", "truncated"]),
        ("vast.pgm --mask mask.pgm -o out.png", &["vast.pgm", "limit"]),
        ("in.pgm -o out.png", &["in.pgm", "--mask"]),
        ("in.pgm --mask mask.pgm -o out.jpg", &["out.jpg", "known pixels"]),
        ("in.pgm --mask row.pgm --method mm -o out.png", &["1 row"]),
        ("in.pgm --mask mask.pgm --method mtgd -o out.png", &["mtgd"]),
    ];
    for (arguments, parts) in cases {
        folder.refuses(&format!("inpaint {arguments}"), parts);
    }
}
