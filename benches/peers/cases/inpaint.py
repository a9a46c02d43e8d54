"""Filling holes in images, beside scikit-image's biharmonic inpainting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import skimage.data
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from skimage.restoration import inpaint_biharmonic

from harness import Row, Rows, Setup, case

Picture = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Damage = Callable[[int, int], Mask]

# The decibels that scattered holes must gain. Random texture need only not lose.
MARGINS = {"camera": 1, "astronaut": 1, "grass": 0}
# Images on which no constant of the method was chosen.
UNSEEN = ("brick", "chelsea", "coffee", "gravel", "moon")
LARGE = (3000, 4000)


def scattered(height: int, width: int, share: float) -> Mask:
    return np.random.default_rng(0).random((height, width)) < share


def scratches(height: int, width: int) -> Mask:
    rng, layer = np.random.default_rng(0), Image.new("1", (width, height))
    for line in range(20):
        ends = rng.integers(0, [width, height, width, height]).tolist()
        ImageDraw.Draw(layer).line(ends, fill=1, width=1 + line % 4)
    return np.array(layer.convert("L")) > 0


def text(height: int, width: int) -> Mask:
    layer, words = Image.new("1", (width, height)), "Stacks of similar patches have low rank. "
    for y in range(4, height, 40):
        ImageDraw.Draw(layer).text((-y, y), words * 5, fill=1, font_size=26)
    return np.array(layer.convert("L")) > 0


def rows(height: int, width: int) -> Mask:
    return scattered(height, 1, 0.1).repeat(width, axis=1)


def squares(height: int, width: int) -> Mask:
    y, x = np.indices((height, width)) % 96
    return np.asarray((y // 32 == 1) & (x // 32 == 1))


SCATTERED: dict[str, Damage] = {
    f"{share:.0%}": partial(scattered, share=share) for share in (0.2, 0.6)
}
SHAPES: dict[str, Damage] = {shape.__name__: shape for shape in (scratches, text, rows, squares)}


def _picture(name: str) -> Picture:
    return np.asarray(getattr(skimage.data, name)())


def _psnr(estimate: NDArray[np.generic], truth: Picture) -> float:
    return float(10 * np.log10(255**2 / np.mean((estimate.astype(float) - truth) ** 2)))


def _files(setup: Setup, truth: Picture, mask: Mask) -> tuple[Path, Path, Path]:
    """The damaged image, its mask, and a place for the result."""
    source, marks, result = (setup.lr.output(f"{stem}.png") for stem in ("in", "mask", "out"))
    damaged = truth.copy()
    damaged[mask] = 0
    Image.fromarray(damaged).save(source, compress_level=1)
    Image.fromarray(mask).save(marks)
    return source, marks, result


def _compare(setup: Setup, name: str, label: str, damage: Damage, margin: float) -> Row:
    truth = _picture(name)
    source, marks, result = _files(setup, truth, mask := damage(*truth.shape[:2]))
    run = setup.lr.once.run("inpaint", source, mask=marks, output=result)
    axis = -1 if truth.ndim == 3 else None
    smooth = inpaint_biharmonic(truth, mask, channel_axis=axis)
    ours, theirs = _psnr(np.array(Image.open(result)), truth), _psnr(np.rint(255 * smooth), truth)
    return Row(
        label=f"{name}, {label}",
        ours=f"{ours:.2f} dB",
        peer=f"biharmonic {theirs:.2f} dB",
        accuracy=f"{ours - theirs:+.2f} dB",
        target=f"{margin:+g} dB",
        met=run.converged and ours >= theirs + margin,
    )


@case
def inpaint_scattered(setup: Setup) -> Rows:
    for name, margin in MARGINS.items():
        yield from (_compare(setup, name, *damage, margin) for damage in SCATTERED.items())


@case
def inpaint_shapes(setup: Setup) -> Rows:
    for name in MARGINS:
        yield from (_compare(setup, name, *damage, 0) for damage in SHAPES.items())


@case
def inpaint_unseen(setup: Setup) -> Rows:
    damages = {"20%": SCATTERED["20%"], "text": text, "squares": squares}
    for name in UNSEEN:
        yield from (_compare(setup, name, *damage, 0) for damage in damages.items())


@case
def inpaint_speed(setup: Setup) -> Rows:
    for copies in (1, 2):
        truth, limit = np.tile(_picture("camera"), (copies, copies)), 3 * copies**2
        source, marks, result = _files(setup, truth, SCATTERED["60%"](*truth.shape))
        seconds = setup.lr.run("inpaint", source, mask=marks, output=result).process_seconds
        label = f"{len(truth)} × {len(truth)} grey, 60%"
        yield Row(label=label, ours=f"{seconds:.2f} s", target=f"{limit} s", met=seconds <= limit)


@case
def inpaint_memory(setup: Setup) -> Rows:
    truth = np.tile(_picture("astronaut"), (6, 8, 1))[: LARGE[0], : LARGE[1]]
    source, marks, result = _files(setup, truth, scratches(*LARGE))
    peak = setup.lr.peak_bytes("inpaint", source, mask=marks, output=result)
    label = "12 megapixels, colour, scratches"
    yield Row(label=label, ours=f"{peak / 1e6:.0f} MB", target="2 GB", met=peak <= 2e9)
