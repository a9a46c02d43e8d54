"""Everything but the completion solvers, at sizes and shapes that the other topics lack."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import svds

from cases.rpca import draw_problem, our_split, projections
from harness import Accuracy, Row, Rows, Setup, case, race
from problems import EXACT_ERROR, Array
from timing import timed

AGREEMENT = 1e-8
READING_BYTES = 45
# The rows, columns and rank of each problem with outliers.
SPLITS = [(700, 900, 1), (60_000, 37, 3), (110, 20_000, 7), (900, 900, 50), (1500, 1500, 130)]

# A label, our seconds, the peer, its seconds and our accuracy.
Heat = tuple[str, float, str, float, Accuracy]


def power_law(rows: int, columns: int, draws: int) -> sp.csr_matrix:
    """Centred ratings, in rows and columns whose counts follow a power law."""
    rng = np.random.default_rng(1)
    i, j = (rng.permutation(n)[(n * rng.random(draws) ** 2.5).astype(int)] for n in (rows, columns))
    cells = np.unique(i * columns + j)
    values = rng.integers(1, 6, len(cells)) - 3.3
    return sp.csr_matrix((values, np.divmod(cells, columns)), shape=(rows, columns))


def fading(rows: int, columns: int) -> Array:
    gaussian = np.random.default_rng(1).standard_normal((rows, columns))
    return np.asarray(gaussian / np.sqrt(np.arange(1, columns + 1)))


def _splits(setup: Setup) -> Iterator[Heat]:
    for shape in SPLITS:
        draw = draw_problem(shape)
        run, error = our_split(setup.lr, draw)
        seconds, found = timed(partial(projections, draw.data, shape[2]))
        text = f"error {error:.1e}, peer {draw.error(found):.1e}"
        met = run.converged and error <= EXACT_ERROR
        accuracy = Accuracy(text, f"error ≤ {EXACT_ERROR:.0e}", met)
        label = "rpca {:,} × {:,}, rank {}".format(*shape)
        yield label, run.solve_seconds, "rpca, told the rank,", seconds, accuracy


def _fastest_svd(matrix: Any, count: int, repeats: int) -> tuple[float, str, Array]:
    """The seconds, name and values of the fastest peer that succeeds."""
    # ARPACK squares its tolerance.
    peers: dict[str, Callable[[], Any]] = {
        "PROPACK": partial(svds, matrix, count, solver="propack", tol=AGREEMENT, random_state=0),
        "ARPACK": partial(svds, matrix, count, tol=AGREEMENT**0.5, random_state=0),
    }
    if not sp.issparse(matrix) and 4 * count > min(matrix.shape):
        peers["LAPACK"] = partial(np.linalg.svd, matrix, full_matrices=False)
    runs = []
    for name, solve in peers.items():
        with suppress(np.linalg.LinAlgError):
            seconds, (_, values, _) = timed(solve, repeats)
            runs.append((seconds, name, np.sort(values)[::-1][:count]))
    return min(runs, key=lambda run: run[0])


def _decompositions(setup: Setup) -> Iterator[Heat]:
    problems: list[tuple[str, Any, list[int]]] = [
        ("sparse", power_law(20_000, 6000, 500_000), [1, 7, 130]),
        ("sparse", power_law(90_000, 100_000, 300_000), [17]),
        ("dense", fading(60_000, 90), [50]),
        ("dense", fading(300, 15_000), [3]),
        ("dense", fading(1500, 1500), [1, 130]),
    ]
    for kind, matrix, counts in problems:
        source = setup.lr.input(matrix)
        for count in counts:
            run = setup.lr.run("svd", source, rank=count)
            seconds, peer, values = _fastest_svd(matrix, count, setup.repeats)
            error = np.max(np.abs(run.summary["singular_values"] / values - 1))
            met = run.converged and error <= AGREEMENT
            accuracy = Accuracy(f"values differ by {error:.1e}", f"values to {AGREEMENT:.0e}", met)
            label = "svd {} {:,} × {:,}, top {}".format(kind, *matrix.shape, count)
            yield label, run.solve_seconds, peer, seconds, accuracy


@case
def others_peers(setup: Setup) -> Rows:
    ratios = []
    for heats in _splits(setup), _decompositions(setup):
        for label, ours, peer, theirs, accuracy in heats:
            ratios.append(theirs / ours)
            yield race(ours, peer, theirs, 1, accuracy, label)
    mean = geometric_mean(ratios)
    ratio = f"{mean:.1f}× faster"
    yield Row(label="geometric mean", ours="", ratio=ratio, target="5× faster", met=mean >= 5)


@case
def others_reading(setup: Setup) -> Rows:
    """Ten million cells in no order. `lr svd --rank 1` adds only a packed copy of them."""
    (rows, columns), rng = (48_000, 18_000), np.random.default_rng(0)
    cells = rng.permutation(np.unique(rng.integers(rows * columns, size=10_000_000)))
    values = rng.integers(1, 6, len(cells)).astype(float)
    matrix = sp.coo_matrix((values, np.divmod(cells, columns)), shape=(rows, columns))
    market, triplets = setup.lr.input(matrix), setup.lr.output("triplets.txt")
    triplets.write_bytes(market.read_bytes().split(b"\n", 3)[3])
    sp.save_npz(archive := setup.lr.output("coo.npz"), matrix, compressed=False)
    for label, words in (
        ("triplets", [triplets, "--triplets"]),
        (".mtx", [market]),
        (".npz", [archive]),
    ):
        peak = setup.lr.peak_bytes("svd", *words, rank=1) / len(cells)
        target = f"under {READING_BYTES}"
        yield Row(
            label=label, ours=f"{peak:.1f} bytes per cell", target=target, met=peak < READING_BYTES
        )
