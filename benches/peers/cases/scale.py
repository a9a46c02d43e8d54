"""Large fits: 100 million cells on one machine, and 20 million on Dask."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from harness import Row, Rows, Setup, case
from problems import Factors, rms

RANK, NOISE, HELD_OUT = 20, 0.8, 200_000
# Rows that are drawn at once.
CHUNK = 4000


class Ratings(NamedTuple):
    known: sp.csr_matrix
    held_out: sp.coo_matrix


def ratings(rows: int, cols: int, cells: int, seed: int = 0) -> Ratings:
    """Offsets, components that fall as 1/k, and noise. Counts are log-normal on both sides."""
    rng = np.random.default_rng(seed)
    u = rng.standard_normal((rows, RANK + 2), np.float32)
    v = rng.standard_normal((cols, RANK + 2), np.float32)
    v[:, 2:] *= 0.5 / np.arange(1, RANK + 1)
    u[:, 0], v[:, 0], u[:, 1], v[:, 1] = 1, 3.6 + 0.4 * v[:, 0], 0.4 * u[:, 1], 1
    activity, popularity = rng.lognormal(0, 1.1, rows), rng.lognormal(0, 1.5, cols)
    urn = rng.choice(cols, 1 << 22, p=popularity / popularity.sum()).astype(np.int32)
    parts = []
    for first in range(0, rows, CHUNK):
        shares = activity[first : first + CHUNK]
        wanted = round((cells + HELD_OUT) * shares.sum() / activity.sum())
        # Popular cells are drawn more than once, so draw too many.
        i = np.repeat(
            np.arange(len(shares)), rng.multinomial(3 * wanted // 2, shares / shares.sum())
        )
        keys = np.sort(i * cols + urn[rng.integers(len(urn), size=len(i))])
        keys = keys[np.diff(keys, prepend=-1) > 0]
        i, j = np.divmod(keys[rng.random(len(keys)) * len(keys) < wanted], cols)
        values = np.einsum("ij,ij->i", u[first + i], v[j]) + NOISE * rng.standard_normal(len(i))
        is_held = rng.random(len(i)) * cells < HELD_OUT
        shape = len(shares), cols
        parts.append([sp.csr_matrix((values[k], (i[k], j[k])), shape) for k in (~is_held, is_held)])
    known, held_out = (sp.vstack(side, "csr") for side in zip(*parts, strict=True))
    return Ratings(known, held_out.tocoo())


def _saved(setup: Setup, data: Ratings) -> list[Path]:
    paths = [setup.lr.output(f"{name}.npz") for name in data._fields]
    for path, cells in zip(paths, data, strict=True):
        sp.save_npz(path, cells, compressed=False)
    return paths


@case
def netflix_size(setup: Setup) -> Rows:
    """480,000 × 18,000 with 100 million cells, and no options."""
    data = ratings(480_000, 18_000, 100_000_000)
    source, test, cells = _saved(setup, data)[0], data.held_out, data.known.nnz
    del data
    run, peak = setup.lr.measured("complete", source, model=(model := setup.lr.output("model.npz")))
    with np.load(model) as arrays:
        error = rms(Factors(arrays["u"], arrays["v"]).at(test.row, test.col) - test.data)
    yield Row(
        ours=f"{run.process_seconds:.0f} s, {peak / 1e9:.2f} GB ({peak / cells:.0f} bytes a cell)",
        accuracy=f"RMSE {error:.4f}, estimated {run.summary['estimated_rmse']:.4f}, noise {NOISE}",
        target="300 s and 6 GB",
        met=run.converged and run.process_seconds <= 300 and peak <= 6e9,
    )


def _fit_in_python(setup: Setup, where: str, paths: list[Path], options: dict[str, Any]) -> Any:
    script = Path(__file__).parents[1] / "dask_fit.py"
    command = [sys.executable, str(script), where, *map(str, paths), json.dumps(options)]
    environment = os.environ | {"PYTHONPATH": str(setup.python_path())}
    return json.loads(subprocess.check_output(command, env=environment))


@case
def dask(setup: Setup) -> Rows:
    """Two workers of one thread beside two local threads, on 200,000 × 5,000."""
    paths = _saved(setup, ratings(200_000, 5000, 20_000_000))
    modes: dict[str, dict[str, Any]] = {"no options": {}, "rank 8, λ = 30": {"rank": 8, "lam": 30}}
    for label, options in modes.items():
        local, spread = (
            _fit_in_python(setup, where, paths, options) for where in ("local", "dask")
        )
        figure, limit = ("objective", 1e-6) if options else ("rmse", 0.005)
        gap, ratio = abs(spread[figure] / local[figure] - 1), spread["seconds"] / local["seconds"]
        yield Row(
            label=label,
            ours=f"{spread['seconds']:.1f} s; {spread['traffic']}",
            peer=f"local {local['seconds']:.1f} s in {local['iterations']} iterations",
            ratio=f"{ratio:.2f}× the time",
            accuracy=f"{figure} differs by {gap:.1e}",
            target=f"at most 1.5× the time, within {limit:g}",
            met=ratio <= 1.5 and gap <= limit,
        )


@case
def dask_client(setup: Setup) -> Rows:
    """The client's peak memory, as the same 200,000 × 5,000 table gets more cells."""
    peaks = []
    for cells in 5_000_000, 20_000_000:
        paths = _saved(setup, ratings(200_000, 5000, cells))
        peaks.append(_fit_in_python(setup, "dask", paths, {"rank": 6})["peak"])
    yield Row(
        ours=f"{peaks[0] / 1e6:.0f} MB at 5 million cells, {peaks[1] / 1e6:.0f} MB at 20 million",
        target="no growth, within 10%",
        met=peaks[1] <= 1.1 * peaks[0],
    )
