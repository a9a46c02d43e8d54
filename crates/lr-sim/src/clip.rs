//! Clips from a fixed camera, with the true mask of every frame.

use std::f64::consts::TAU;

use lr_core::Error;
use lr_linalg::{Rng, normal, stream};
use rand::RngExt;

use crate::{check_shape, streams};

/// The standard deviation of the camera's noise, in grey levels.
const NOISE: f64 = 2.5;
/// A faint object differs from the ground by this many grey levels, over all three channels.
const FAINT: f64 = 16.0;
/// The share of the light that the middle of a shadow lacks.
const SHADE: f64 = 0.4;
/// An object that pauses does so for this share of the clip.
const PAUSE: f64 = 0.3;

/// What makes a [`Clip`] hard. In each, objects are in view from the first frame on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scene {
    /// Twenty objects, which cover a quarter of the picture.
    Crowd,
    /// Each object stands still for a while.
    Pauses,
    /// Each object casts a soft shadow, which is not foreground.
    Shadows,
    /// The objects have almost the colour of the plain ground.
    LowContrast,
    /// The light changes in strength, direction and colour.
    DriftingLight,
    /// Leaves sway over the upper half of the picture.
    MovingTexture,
}

impl Scene {
    /// Every scene.
    pub const ALL: [Self; 6] = [
        Self::Crowd,
        Self::Pauses,
        Self::Shadows,
        Self::LowContrast,
        Self::DriftingLight,
        Self::MovingTexture,
    ];
}

/// One frame, row by row.
pub struct Shot {
    /// What the camera saw: red, green and blue for each pixel in turn.
    pub pixels: Vec<u8>,
    /// The same without objects, shadows and noise.
    pub background: Vec<u8>,
    /// Whether an object covers the pixel.
    pub mask: Vec<bool>,
}

/// A seeded clip, whose frames are drawn on demand and in any order.
pub struct Clip {
    scene: Scene,
    size: (usize, usize),
    frames: usize,
    seed: u64,
    ground: Vec<[f64; 3]>,
    leaves: Texture,
    objects: Vec<Object>,
}

impl Clip {
    /// A clip of `frames` frames, whose `size` is `(width, height)`.
    pub fn new(
        scene: Scene,
        size: (usize, usize),
        frames: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        check_shape(size)?;
        let [mut rng] = streams(seed);
        let (width, height) = (size.0 as f64, size.1 as f64);
        let base = [(); 3].map(|()| rng.random_range(110.0..150.0));
        let patches = [(); 3].map(|()| Texture::draw(height / 2.0, &mut rng));
        let grain = Texture::draw(7.0, &mut rng);
        let relief = if scene == Scene::LowContrast { 1.5 } else { 14.0 };
        let colour = |x, y| {
            let grain = grain.at(x, y);
            [0, 1, 2].map(|c| base[c] + relief * (patches[c].at(x, y) + grain))
        };
        let ground = (0..size.0 * size.1).map(|p| colour((p % size.0) as f64, (p / size.0) as f64));
        let count = if scene == Scene::Crowd { 20 } else { 5 };
        let objects = (0..count).map(|_| Object::draw(scene, (width, height), base, &mut rng));
        let (ground, objects) = (ground.collect(), objects.collect());
        let leaves = Texture::draw(height / 10.0, &mut rng);
        Ok(Self { scene, size, frames, seed, ground, leaves, objects })
    }

    /// Frame number `index`, from 0.
    pub fn shot(&self, index: usize) -> Shot {
        let (time, mut rng) = (index as f64, stream(self.seed, index as u64));
        let places: Vec<_> =
            self.objects.iter().map(|object| object.place(time, self.frames as f64)).collect();
        let mut shot = Shot { pixels: Vec::new(), background: Vec::new(), mask: Vec::new() };
        for (p, &ground) in self.ground.iter().enumerate() {
            let (x, y) = ((p % self.size.0) as f64, (p / self.size.0) as f64);
            let (behind, light) = (self.foliage(ground, x, y, time), self.light(x, time));
            let (mut front, mut lit) = (None, 1.0f64);
            for (object, place) in self.objects.iter().zip(&places) {
                let (u, v) = ((x - place.0) / object.radii.0, (y - place.1) / object.radii.1);
                if u * u + v * v <= 1.0 {
                    front = Some(object.colour(u, v));
                } else if self.scene == Scene::Shadows {
                    let reach = ((u - 1.3) / 1.6).powi(2) + ((v - 0.7) / 0.8).powi(2);
                    lit = lit.min(1.0 - SHADE * (2.0 * (1.0 - reach)).clamp(0.0, 1.0));
                }
            }
            let seen = front.unwrap_or(behind.map(|value| value * lit));
            for c in 0..3 {
                shot.pixels.push((seen[c] * light[c] + NOISE * normal(&mut rng)).round() as u8);
                shot.background.push((behind[c] * light[c]).round() as u8);
            }
            shot.mask.push(front.is_some());
        }
        shot
    }

    /// The ground, or the leaves that the wind has blown in front of it.
    fn foliage(&self, ground: [f64; 3], x: f64, y: f64, time: f64) -> [f64; 3] {
        const LEAF: [f64; 3] = [40.0, 85.0, 35.0];
        let height = self.size.1 as f64;
        if self.scene != Scene::MovingTexture || y > height / 2.0 {
            return ground;
        }
        let wind = (0.31 * time + 5.0 * y / height).sin() + (0.13 * time + 3.0 * x / height).sin();
        let cover = (0.5 + self.leaves.at(x + wind * height / 80.0, y)).clamp(0.0, 1.0);
        [0, 1, 2].map(|c| ground[c] + cover * (LEAF[c] - ground[c]))
    }

    fn light(&self, x: f64, time: f64) -> [f64; 3] {
        if self.scene != Scene::DriftingLight {
            return [1.0; 3];
        }
        let (phase, side) = (time / self.frames as f64, x / self.size.0 as f64 - 0.5);
        let strength = 0.7 + 0.5 * phase + 0.3 * side * (TAU * phase).sin();
        [strength * (1.0 + 0.1 * phase), strength, strength * (1.0 - 0.1 * phase)]
    }
}

/// A sum of plane waves, with variance 1.
struct Texture([[f64; 3]; 8]);

impl Texture {
    fn draw(wavelength: f64, rng: &mut Rng) -> Self {
        let mut wave = |()| {
            let (x, y) = (normal(rng), normal(rng));
            [x * TAU / wavelength, y * TAU / wavelength, rng.random_range(0.0..TAU)]
        };
        Self([(); 8].map(&mut wave))
    }

    fn at(&self, x: f64, y: f64) -> f64 {
        self.0.iter().map(|[a, b, phase]| (a * x + b * y + phase).sin()).sum::<f64>() / 2.0
    }
}

/// A striped ellipse that bounces between the picture's edges.
struct Object {
    field: (f64, f64),
    start: (f64, f64),
    velocity: (f64, f64),
    radii: (f64, f64),
    colour: [f64; 3],
    stripes: f64,
    /// When it stops and for how long, as shares of the clip.
    pause: (f64, f64),
}

impl Object {
    fn draw(scene: Scene, field: (f64, f64), ground: [f64; 3], rng: &mut Rng) -> Self {
        let mut length = |low: f64, high: f64| field.1 * rng.random_range(low..high);
        let (radii, speed) = ((length(0.05, 0.09), length(0.06, 0.12)), length(0.008, 0.02));
        let heading = rng.random_range(0.0..TAU);
        let (colour, stripes) = if scene == Scene::LowContrast {
            let tint = [(); 3].map(|()| normal(rng));
            let size = lr_linalg::vector::norm(&tint);
            ([0, 1, 2].map(|c| ground[c] + FAINT * tint[c] / size), 0.0)
        } else {
            ([(); 3].map(|()| rng.random_range(20.0..220.0)), 12.0)
        };
        let pause = if scene == Scene::Pauses { PAUSE } else { 0.0 };
        Self {
            field,
            start: (rng.random_range(0.0..field.0), rng.random_range(0.0..field.1)),
            velocity: (speed * heading.cos(), speed * heading.sin()),
            radii,
            colour,
            stripes,
            pause: (rng.random_range(0.0..1.0 - PAUSE), pause),
        }
    }

    fn place(&self, time: f64, frames: f64) -> (f64, f64) {
        let moved = time - (time - self.pause.0 * frames).clamp(0.0, self.pause.1 * frames);
        let bounce = |at: f64, side: f64| side - (at.rem_euclid(2.0 * side) - side).abs();
        (
            bounce(self.start.0 + self.velocity.0 * moved, self.field.0),
            bounce(self.start.1 + self.velocity.1 * moved, self.field.1),
        )
    }

    fn colour(&self, u: f64, v: f64) -> [f64; 3] {
        let stripe = self.stripes * (4.0 * u + 7.0 * v).sin();
        self.colour.map(|value| value + stripe)
    }
}
