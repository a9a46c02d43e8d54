"""The fit with no options on real data, beside scikit-learn's imputers and myFM."""

import warnings
from functools import partial
from statistics import geometric_mean

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.preprocessing import StandardScaler

import datasets
from datasets import Table
from harness import Accuracy, Row, Rows, Setup, case, race
from problems import Array, rms
from rivals import gibbs
from timing import timed

WORST_RATIO, MEAN_RATIO, TABLE_SECONDS = 1.02, 0.62, 3
RATINGS_RATIO = 1.003
# The better peer and its score, on the tables where IterativeImputer takes minutes.
RECORDED = {
    "jester5k": (0.830, "IterativeImputer (recorded)"),
    "parking": (0.649, "KNNImputer (recorded; IterativeImputer not run)"),
}


def _score(table: Table, filled: Array) -> float:
    """The RMSE on the blanked cells, columns standardised, over that of the column means."""
    known = np.ma.masked_invalid(table.holes)
    means, spreads = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    rows, cols = np.nonzero(table.blanked & (spreads > 0))
    truth, unit = table.full[rows, cols], spreads[cols]
    return rms((filled[rows, cols] - truth) / unit) / rms((means[cols] - truth) / unit)


def _better_imputer(table: Table) -> tuple[float, str]:
    """The lower score of scikit-learn's two imputers on standardised columns, and whose it is."""
    used = ~np.isnan(table.holes).all(axis=0)
    scaler, filled, scores = StandardScaler(), table.holes.copy(), []
    standard = scaler.fit_transform(table.holes[:, used])
    for imputer in (KNNImputer(), IterativeImputer(random_state=0)):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            filled[:, used] = scaler.inverse_transform(imputer.fit_transform(standard))
        scores.append((_score(table, filled), type(imputer).__name__))
    return min(scores)


@case
def tables(setup: Setup) -> Rows:
    ratios = []
    for name in datasets.TABLES:
        table, filled = datasets.table(setup, name), setup.lr.output("filled.csv")
        run = setup.lr.run("complete", table.path, output=filled)
        score = _score(table, datasets.read_csv(filled))
        recorded = None if setup.slow_peers else RECORDED.get(name)
        theirs, peer = recorded or _better_imputer(table)
        ratios.append(ratio := score / theirs)
        yield Row(
            label=name,
            ours=f"{score:.3f} in {run.process_seconds:.2g} s",
            peer=f"{peer} {theirs:.3f}",
            ratio=f"{ratio:.3f}",
            accuracy=run.summary["status"],
            target=f"ratio ≤ {WORST_RATIO}, under {TABLE_SECONDS} s",
            met=run.converged and ratio <= WORST_RATIO and run.process_seconds < TABLE_SECONDS,
        )
    mean = geometric_mean(ratios)
    target, met = f"ratio ≤ {MEAN_RATIO}", mean <= MEAN_RATIO
    yield Row(label="geometric mean", ours="", ratio=f"{mean:.3f}", target=target, met=met)


@case
def ratings(setup: Setup) -> Rows:
    lr = setup.lr
    for name in datasets.RATINGS:
        files = datasets.ratings(setup, name)
        model, predictions = lr.output("model.npz"), lr.output("predictions.csv")
        fit = lr.run("complete", files[0], triplets=True, model=model)
        predict = lr.run("predict", model, files[1], output=predictions)
        train, test = map(datasets.read_csv, files)
        peer_seconds, peer_predictions = timed(partial(gibbs, train, test), setup.repeats)
        ours = rms(datasets.read_column(predictions, "prediction") - test[:, 2])
        theirs = rms(peer_predictions - test[:, 2])
        text = f"RMSE {ours:.4f} against {theirs:.4f}: {ours / theirs:.4f}×"
        met = fit.converged and ours <= RATINGS_RATIO * theirs
        accuracy = Accuracy(text, f"RMSE ≤ {RATINGS_RATIO}×", met)
        seconds = fit.process_seconds + predict.process_seconds
        yield race(seconds, "myFM", peer_seconds, 5, accuracy, name)
