"""Background subtraction, beside OpenCV's MOG2 and KNN subtractors."""

import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from numpy.typing import NDArray

from harness import Accuracy, Row, Rows, Setup, case, race
from ours import Run
from timing import timed

Pixels = NDArray[np.uint8]
Masks = NDArray[np.bool_]

SCENES = ("Crowd", "Pauses", "Shadows", "LowContrast", "DriftingLight", "MovingTexture")
SEED = 7
# The peers start from nothing, so the first frames are not scored.
WARM_UP = 50
TREES_FRAME, TREES_F1 = 247, 0.97
SPEEDUP, FRAME_RATE = 2, 100
MEMORY_LIMIT = 2e9


def generated_clip(scene: str, width: int, height: int, length: int) -> tuple[Pixels, Masks]:
    """A clip of `lr_sim::Clip`, in OpenCV's order of channels, and its true masks."""
    command = f"cargo run --quiet --release -p lr-sim --example clip -- {scene}".split()
    command += map(str, (width, height, length, SEED))
    raw = subprocess.check_output(command, cwd=Path(__file__).parent)
    pixels = np.frombuffer(raw, np.uint8).reshape(length, height, width, 4)
    return np.ascontiguousarray(pixels[..., 2::-1]), pixels[..., 3] > 0


def save_frames(frames: Pixels, folder: str) -> Path:
    for index, frame in enumerate(frames):
        cv2.imwrite(f"{folder}/{index:05}.png", frame)
    return Path(folder)


def _load(folder: Path) -> Pixels:
    return np.array([cv2.imread(str(path)) for path in sorted(folder.glob("*.png"))])


def _ours(setup: Setup, folder: Path, *, timing: bool = False) -> tuple[Run, Masks]:
    lr = setup.lr if timing else setup.lr.once
    run = lr.run("background", folder, output=lr.scratch / "layers")
    return run, _load(lr.scratch / "layers" / "mask")[..., 0] > 0


def _subtract(frames: Pixels, model: str) -> list[Pixels]:
    create = {"MOG2": cv2.createBackgroundSubtractorMOG2, "KNN": cv2.createBackgroundSubtractorKNN}
    subtractor = create[model]()
    return [subtractor.apply(frame) for frame in frames]


def _cleaned(labels: list[Pixels]) -> Masks:
    """Shadows dropped, then a 5 × 5 median filter."""
    return np.array([cv2.medianBlur((x == 255).astype(np.uint8), 5) for x in labels], bool)


def _f1(found: Masks, truth: Masks) -> float:
    return float(2 * (found & truth).sum() / (found.sum() + truth.sum()))


def _peers(frames: Pixels, truth: Masks, scored: slice) -> tuple[str, float]:
    scores = {m: _f1(_cleaned(_subtract(frames, m))[scored], truth) for m in ("MOG2", "KNN")}
    return ", ".join(f"{name} {score:.3f}" for name, score in scores.items()), max(scores.values())


@case
def background_clips(setup: Setup) -> Rows:
    scored = slice(WARM_UP, None)
    for scene in SCENES:
        frames, truth = generated_clip(scene, 160, 120, 200)
        with TemporaryDirectory() as folder:
            score = _f1(_ours(setup, save_frames(frames, folder))[1][scored], truth[scored])
        peer, best = _peers(frames, truth[scored], scored)
        yield Row(
            label=scene, ours=f"F1 {score:.3f}", peer=peer, target="above both", met=score > best
        )


@case
def background_trees(setup: Setup) -> Rows:
    folder, scored = setup.file("video/wavingtrees"), slice(TREES_FRAME, TREES_FRAME + 1)
    truth = _load(folder / "truth")[..., 0] >= 128
    score = _f1(_ours(setup, folder / "frames")[1][scored], truth)
    peer, _ = _peers(_load(folder / "frames"), truth, scored)
    yield Row(ours=f"F1 {score:.3f}", peer=peer, target=f"F1 ≥ {TREES_F1}", met=score >= TREES_F1)


@case
def background_speed(setup: Setup) -> Rows:
    frames, truth = generated_clip("Shadows", 320, 240, 480)
    with TemporaryDirectory() as folder:
        run, masks = _ours(setup, save_frames(frames, folder), timing=True)
    seconds, labels = timed(partial(_subtract, frames, "MOG2"), setup.repeats)
    ours, theirs = (_f1(found[WARM_UP:], truth[WARM_UP:]) for found in (masks, _cleaned(labels)))
    accuracy = Accuracy(f"F1 {ours:.3f}, peer {theirs:.3f}", "F1 no lower", ours >= theirs)
    yield race(run.solve_seconds, "MOG2", seconds, SPEEDUP, accuracy, "separation alone")
    rate = len(frames) / run.process_seconds
    yield Row(
        label="PNG to PNG",
        ours=f"{rate:.0f} frames a second",
        target=f"{FRAME_RATE} frames a second",
        met=rate >= FRAME_RATE,
    )


@case
def background_memory(setup: Setup) -> Rows:
    """2,000 frames, which are links to 40."""
    frames, _ = generated_clip("Crowd", 1280, 720, 40)
    with TemporaryDirectory() as name:
        folder = save_frames(frames, name)
        for index in range(len(frames), 2000):
            (folder / f"{index:05}.png").hardlink_to(folder / f"{index % len(frames):05}.png")
        peak = setup.lr.peak_bytes("background", folder, output=folder / "layers")
    yield Row(ours=f"{peak / 1e9:.2f} GB", target="2 GB", met=peak <= MEMORY_LIMIT)
