"""`--loss logistic` with no other option: its Brier score, its calibration and its time."""

import numpy as np
import scipy.sparse as sp
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.impute import KNNImputer

import datasets
from harness import Row, Rows, Setup, case
from problems import Array, rms

BRIER, DECILE_MISS, TIME_RATIO = 0.127, 0.03, 4


def _decile_miss(estimates: Array, truths: Array) -> float:
    """The largest gap between the mean estimate and the mean truth in a tenth of the estimates."""
    deciles = np.array_split((estimates - truths)[np.argsort(estimates)], 10)
    return float(max(abs(decile.mean()) for decile in deciles))


def _draw(shape: tuple[int, int], rate: float, known: float, seed: int) -> tuple[Array, Array]:
    """Probabilities with a mean of `rate`, whose logits have rank 3, and labels with holes."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1]))
    chances = expit(scores + brentq(lambda shift: expit(scores + shift).mean() - rate, -20, 20))
    return chances, np.where(rng.random(shape) < known, rng.random(shape) < chances, np.nan)


@case
def house_votes(setup: Setup) -> Rows:
    path, full = (setup.file(f"binary/house-votes/{part}.csv") for part in ("holes", "full"))
    table = datasets.Table(path, datasets.read_csv(path), datasets.read_csv(full))
    run = setup.lr.run("complete", path, loss="logistic", output=(out := setup.lr.output("p.csv")))
    fills = datasets.read_csv(out), KNNImputer().fit_transform(table.holes)
    ours, theirs = (rms((fill - table.full)[table.blanked]) ** 2 for fill in fills)
    yield Row(
        ours=f"Brier {ours:.4f} in {run.process_seconds:.2g} s",
        peer=f"KNNImputer {theirs:.4f}",
        ratio=f"{ours / theirs:.3f}",
        accuracy=f"estimated {run.summary['estimated_rmse'] ** 2:.4f}",
        target=f"Brier ≤ {BRIER}",
        met=run.converged and ours <= BRIER,
    )


@case
def calibration(setup: Setup) -> Rows:
    lr = setup.lr.once
    for seed, rate in enumerate((0.5, 0.03)):
        chances, labels = _draw((600, 200), rate, 0.3, seed)
        run = lr.run(
            "complete", lr.input(labels), loss="logistic", output=(out := lr.output("p.npy"))
        )
        estimates, truths = np.load(out)[np.isnan(labels)], chances[np.isnan(labels)]
        rmse = np.sqrt(np.mean((estimates - truths) ** 2 + truths * (1 - truths)))
        miss = _decile_miss(estimates, truths)
        yield Row(
            label=f"{rate:.0%} ones",
            ours=f"worst decile off by {miss:.3f}",
            accuracy=f"RMSE {rmse:.3f}, estimated {run.summary['estimated_rmse']:.3f}",
            target=f"off by ≤ {DECILE_MISS}",
            met=run.converged and miss <= DECILE_MISS,
        )


@case
def million_labels(setup: Setup) -> Rows:
    lr, labels = setup.lr, _draw((5000, 2000), 0.5, 0.1, 2)[1]
    where = np.nonzero(~np.isnan(labels))
    path = lr.input(sp.coo_matrix((labels[where], where), shape=labels.shape))
    ours, squared = (
        lr.run("complete", path, loss=loss, model=lr.output("model.npz"))
        for loss in ("logistic", "squared")
    )
    ratio = ours.process_seconds / squared.process_seconds
    yield Row(
        ours=f"{ours.process_seconds:.3g} s",
        peer=f"our squared loss {squared.process_seconds:.3g} s",
        ratio=f"{ratio:.1f}× the time",
        accuracy=ours.summary["status"],
        target=f"≤ {TIME_RATIO}× the time",
        met=ours.converged and ratio <= TIME_RATIO,
    )
