//! `clip SCENE WIDTH HEIGHT FRAMES SEED` writes a clip to standard output as raw RGBA, with the
//! true mask in place of the alpha channel.

use std::error::Error;
use std::io::Write;

use lr_sim::{Clip, Scene};

fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [name, width, height, frames, seed] = &words[..] else {
        return Err("usage: clip SCENE WIDTH HEIGHT FRAMES SEED".into());
    };
    let scene = Scene::ALL.into_iter().find(|scene| format!("{scene:?}") == *name);
    let scene = scene.ok_or_else(|| format!("the scenes are {:?}", Scene::ALL))?;
    let frames = frames.parse()?;
    let clip = Clip::new(scene, (width.parse()?, height.parse()?), frames, seed.parse()?)?;
    for shot in (0..frames).map(|index| clip.shot(index)) {
        let pixels = shot.pixels.chunks(3).zip(shot.mask);
        let bytes = pixels.flat_map(|(rgb, mask)| [rgb[0], rgb[1], rgb[2], 255 * u8::from(mask)]);
        std::io::stdout().write_all(&bytes.collect::<Vec<_>>())?;
    }
    Ok(())
}
