"""Each feature through the crate, the command and Python, and on one thread beside all."""

import importlib
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import skimage.data
from PIL import Image

from cases.background import generated_clip, save_frames
from cases.others import fading, power_law
from cases.rpca import draw_problem
from cases.sensing import draw_sensed
from harness import Row, Rows, Setup, Skipped, case
from ours import Lr
from problems import Shape
from timing import timed

THREAD_SPEEDUP = 1.7
# A short time differs by this factor, and by these seconds, from run to run.
JITTER, TICK = 1.1, 0.001
# No interface should take longer than this many times the command's solve, and a little to start.
OVERHEAD, START = 1.5, 0.005


@dataclass(frozen=True)
class Job:
    """One problem, as the words of a command and as a call that takes `lrkit`."""

    label: str
    words: tuple[object, ...]
    call: Callable[[Any], object]
    options: dict[str, object] = field(default_factory=dict)


def _archive(lr: Lr, matrix: Any) -> Path:
    sp.save_npz(path := lr.output("input.npz"), matrix, compressed=False)
    return path


def _completion(lr: Lr, shape: Shape, noise: float, **options: Any) -> Job:
    cells = shape.draw(noise)[0].observed
    if "loss" in options and options["loss"] != "robust":
        cells.data = np.sign(cells.data)
    flags = {name.replace("lam", "lambda_"): value for name, value in options.items()}
    given = "".join(f" --{name.rstrip('_')} {value}" for name, value in flags.items())
    return Job(
        f"`complete{given}`, {shape}",
        ("complete", _archive(lr, cells)),
        lambda lrkit: lrkit.MatrixCompletion(**options).fit(cells),
        flags,
    )


def _split(lr: Lr, shape: tuple[int, int, int], method: str) -> Job:
    data = draw_problem(shape).data
    return Job(
        "`rpca --method {}`, {:,} × {:,}, rank {}".format(method, *shape),
        ("rpca", lr.input(data)),
        lambda lrkit: lrkit.RobustPCA(method=method).fit(data),
        {"method": method},
    )


def _svd(lr: Lr, matrix: Any, rank: int) -> Job:
    kind, source = ("sparse", _archive) if sp.issparse(matrix) else ("dense", Lr.input)
    label = "`svd --rank {}`, {} {:,} × {:,}".format(rank, kind, *matrix.shape)
    words = ("svd", source(lr, matrix))
    return Job(label, words, lambda lrkit: lrkit.svd(matrix, rank), {"rank": rank})


def _sensing(lr: Lr, side: int, rank: int) -> Job:
    path = draw_sensed(lr, side, rank, count := 10 * side * rank, 0.2).path
    with np.load(path) as arrays:
        a, y = arrays["a"], arrays["y"]
    label = f"`sense`, {count:,} of {side} × {side}, rank {rank}"
    return Job(label, ("sense", path), lambda lrkit: lrkit.sense(a, y))


def _inpainting(lr: Lr, height: int, width: int) -> Job:
    image = np.tile(skimage.data.coffee(), (2, 2, 1))[:height, :width]
    mask = np.random.default_rng(0).random((height, width)) < 0.4
    source, marks, result = (lr.output(f"{stem}.png") for stem in ("in", "mask", "out"))
    Image.fromarray(image).save(source)
    Image.fromarray(mask).save(marks)
    return Job(
        f"`inpaint`, {width} × {height}, colour, 40% missing",
        ("inpaint", source),
        lambda lrkit: lrkit.inpaint(image, mask),
        {"mask": marks, "output": result},
    )


def _video(lr: Lr, width: int, height: int, length: int) -> Job:
    frames = generated_clip("Crowd", width, height, length)[0]
    (folder := lr.scratch / f"clip-{width}").mkdir(exist_ok=True)
    return Job(
        f"`background`, {length} frames of {width} × {height}",
        ("background", save_frames(frames, str(folder))),
        lambda lrkit: lrkit.background(frames),
        {"output": folder.with_suffix(".layers")},
    )


def _small(lr: Lr) -> Iterator[Job]:
    yield _completion(lr, Shape(90, 14, 2, 0.8), 0.2)
    yield _completion(lr, Shape(60, 40, 3, 0.5), 0.2, rank=3, lam=2.2)
    yield _completion(lr, Shape(70, 50, 3, 0.5), 0.2, lam=2.5, method="mm")
    yield _completion(lr, Shape(70, 50, 3, 0.5), 0, rank=3, lam=0, method="trust-region")
    yield _completion(lr, Shape(120, 25, 2, 0.8), 0.5, loss="logistic")
    yield _split(lr, (90, 45, 2), "auto")
    yield _svd(lr, fading(150, 70), 3)
    yield _sensing(lr, 13, 1)
    yield _inpainting(lr, 45, 61)
    yield _video(lr, 50, 38, 45)


def _large(lr: Lr) -> Iterator[Job]:
    yield _completion(lr, Shape(23_000, 5000, 7, 0.01), 0.2)
    yield _completion(lr, Shape(45_000, 9000, 17, 0.008), 0.2, rank=17, lam=6)
    yield _completion(lr, Shape(9000, 5000, 7, 0.03), 0.2, lam=7, method="mm")
    yield _completion(lr, Shape(9000, 5000, 7, 0.02), 0, rank=7, lam=0, method="trust-region")
    yield _completion(lr, Shape(7000, 1500, 3, 0.06), 0.5, loss="logistic")
    yield _split(lr, (9000, 1700, 17), "auto")
    yield _split(lr, (2500, 700, 7), "alm")
    yield _svd(lr, fading(9000, 2700), 17)
    yield _svd(lr, power_law(130_000, 21_000, 4_000_000), 17)
    yield _sensing(lr, 70, 3)
    yield _inpainting(lr, 450, 610)
    yield _video(lr, 500, 380, 450)


def _lrkit(setup: Setup) -> Any:
    sys.path.insert(0, str(setup.python_path()))
    return importlib.import_module("lrkit")


def _row(setup: Setup, job: Job, least_speedup: float) -> Row:
    if not (plain := setup.lr.binary.with_stem("lr-plain")).exists():
        raise Skipped("lr-plain is not built beside lr")
    run = setup.lr.run(*job.words, **job.options)
    command, alone = run.solve_seconds, setup.lr.run(*job.words, **job.options, threads=1)
    crate = replace(setup.lr, binary=plain).run(*job.words, **job.options).solve_seconds
    python = timed(partial(job.call, _lrkit(setup)), setup.repeats)[0]
    return Row(
        label=job.label,
        ours=f"{command:.3g} s",
        peer=f"crate {crate:.3g} s, Python {python:.3g} s",
        ratio=f"{alone.solve_seconds / command:.2f}× one thread",
        target=f"{least_speedup:.2g}×, others within {OVERHEAD}×",
        met=run.converged
        and alone.solve_seconds + TICK >= least_speedup * command
        and max(crate, python) <= OVERHEAD * command + START,
    )


@case
def interfaces_small(setup: Setup) -> Rows:
    yield from (_row(setup, job, 1 / JITTER) for job in _small(setup.lr))


@case
def interfaces_large(setup: Setup) -> Rows:
    yield from (_row(setup, job, THREAD_SPEEDUP) for job in _large(setup.lr))


@case
def interfaces_models(setup: Setup) -> Rows:
    """A call on a fitted model against the whole command, which reads and writes files."""
    lr, cells = setup.lr, Shape(20_000, 6000, 3, 0.004, power_law=True).draw(0.2)[0].observed
    model, pairs, table = (lr.output(name) for name in ("fitted.npz", "pairs.csv", "table.csv"))
    lr.once.run("complete", _archive(lr, cells), rank=3, lambda_=1, model=model)
    fitted = _lrkit(setup).load(model)
    np.savetxt(pairs, np.c_[cells.row, cells.col], "%d", ",")
    for words, call in (
        (("predict", model, pairs), partial(fitted.predict, cells.row, cells.col)),
        (("recommend", model, "--top=10"), partial(fitted.recommend, 10)),
    ):
        python, command = timed(call, setup.repeats)[0], lr.run(*words, output=table)
        yield Row(
            label=f"`{words[0]}`",
            ours=f"{command.process_seconds:.3g} s",
            peer=f"Python {python:.3g} s",
            target="Python no longer",
            met=python <= command.process_seconds,
        )
