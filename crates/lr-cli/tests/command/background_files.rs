//! `lr background`: what it reads, writes and refuses.

use std::process::Command;

use lr_io::Video;

use crate::background::{assert_finds_dots, dotted, load, save};
use crate::support::*;

/// A folder with ten dotted frames, as `in/fN.png` and as `in.y4m`.
fn dots() -> Folder {
    let (folder, mut video) = (Folder::with(""), b"YUV4MPEG2 W4 H4 F15:1 Cmono\n".to_vec());
    for t in 0..10 {
        save(&folder, &format!("in/f{}.png", t + 5), 4, 4, dotted(t));
        video.extend([b"FRAME\n".to_vec(), dotted(t)].concat());
    }
    folder.write("in.y4m", video);
    folder
}

/// Runs `ffmpeg` in `folder`, if it is installed.
fn ffmpeg(folder: &Folder, arguments: &str) -> Option<()> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error"]).args(arguments.split(' ')).current_dir(folder.path(""));
    let status = command.status().inspect_err(|_| println!("SKIPPED: ffmpeg is absent")).ok()?;
    assert!(status.success());
    Some(())
}

fn truncate(folder: &Folder, name: &str, bytes: usize) {
    let whole = std::fs::read(folder.path(name)).unwrap();
    folder.write(name, &whole[..whole.len() - bytes]);
}

fn count(folder: &Folder, name: &str) -> usize {
    folder.path(name).read_dir().unwrap().count()
}

#[test]
fn frames_come_in_natural_order() {
    let folder = dots();
    folder.write("in/notes.txt", "no frame");
    let frames = Video::open(folder.path("in")).unwrap().map(|frame| frame.unwrap().interleaved());
    assert!(frames.eq((0..10).map(dotted)));
}

#[test]
fn dim_frames_of_16_bits_are_refused() {
    let folder = Folder::with("");
    for (high, is_refused) in [(7000, false), (7300, true), (12_000, false)] {
        let image = lr_io::Image::new(2, 1, 1, lr_io::Samples::Sixteen(vec![7000, high]));
        folder.write("0.png", image.to_png().unwrap());
        match is_refused {
            true => folder.refuses("background . -o out", &["0.png", "stretch"]),
            false => assert!(Video::open(folder.path("")).is_ok()),
        }
    }
}

#[test]
fn y4m_has_the_colours_of_bt_601() {
    let folder = Folder::with("");
    // Red on the left and blue on the right, at an odd size.
    let planes = [[81, 81, 41].repeat(3), [90, 240].repeat(2), [240, 110].repeat(2)].concat();
    folder.write("in.y4m", [b"YUV4MPEG2 W3 H3 C420\nFRAME\n".to_vec(), planes].concat());
    let frame = Video::open(folder.path("in.y4m")).unwrap().next().unwrap().unwrap();
    let expected = [255, 0, 0, 255, 0, 0, 0, 0, 255].repeat(3);
    assert!(
        frame.interleaved().iter().zip(expected).all(|(found, level)| found.abs_diff(level) <= 1)
    );
}

#[test]
fn the_preview_shows_frame_background_and_mask() {
    let folder = dots();
    folder.run("background in.y4m -o out --raw-mask --preview out/p.y4m", 0);
    assert_finds_dots(&folder, |t| format!("{t:05}"));
    let frames: Vec<_> = Video::open(folder.path("out/p.y4m")).unwrap().flatten().collect();
    assert_eq!(frames.len(), 10);
    assert_eq!(frames[1].rgb()[0][..12], [100, 20, 100, 100, 100, 100, 100, 100, 0, 255, 0, 0]);
}

#[test]
fn bad_input_is_named_and_leaves_earlier_results() {
    let folder = dots();
    folder.run("background in.y4m -o out --raw-mask", 0);
    save(&folder, "in/f99.png", 5, 4, vec![0; 20]);
    folder.refuses("background in -o out", &["f99.png", "5 × 4", "4 × 4"]);
    truncate(&folder, "in/f7.png", 30);
    folder.refuses("background in -o out", &["f7.png", "truncated"]);
    truncate(&folder, "in.y4m", 3);
    folder.refuses("background in.y4m -o out", &["in.y4m, frame 9", "truncated"]);
    folder.write("in.y4m", "YUV4MPEG2 W99999999999 H99999999999\n");
    folder.refuses("background in.y4m -o new", &["in.y4m", "limit"]);
    folder.refuses("background out/mask -o out", &["also the input"]);
    assert_finds_dots(&folder, |t| format!("{t:05}"));
    assert_eq!((count(&folder, "out"), count(&folder, "out/mask"), count(&folder, "")), (3, 10, 4));
}

#[test]
fn a_new_run_removes_only_the_last_runs_files() {
    let folder = dots();
    folder.run("background in.y4m -o out", 0);
    save(&folder, "out/mask/mine.png", 4, 4, dotted(0));
    folder.run("background in -o out", 0);
    assert_eq!((count(&folder, "out/mask"), count(&folder, "out/background")), (11, 10));
    assert_eq!(load(&folder, "out/mask/mine.png"), dotted(0));
}

#[test]
fn without_ffmpeg_the_error_says_how_to_get_it() {
    let folder = Folder::with("");
    folder.write("in.mp4", "");
    let output = folder.command("background in.mp4 -o out").env("PATH", "").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_mentions(&String::from_utf8_lossy(&output.stderr), &["in.mp4", "install ffmpeg"]);
}

#[cfg(unix)]
#[test]
fn ffmpeg_reads_a_file_of_any_name_and_refuses_a_truncated_one() {
    let folder = dots();
    let Some(()) = ffmpeg(&folder, "-start_number 5 -i in/f%d.png -c:v png in.mkv") else { return };
    for name in ["-y.mkv", "concat:a.mkv"] {
        std::fs::copy(folder.path("in.mkv"), folder.path(name)).unwrap();
        folder.run(&format!("background -o out --raw-mask --preview p.mp4 -- {name}"), 0);
        assert_finds_dots(&folder, |t| format!("{t:05}"));
    }
    assert_eq!(Video::open(folder.path("p.mp4")).unwrap().flatten().count(), 10);
    truncate(&folder, "in.mkv", 400);
    folder.refuses("background in.mkv -o out", &["in.mkv", "truncated"]);
}
