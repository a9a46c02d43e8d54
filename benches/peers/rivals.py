"""The peers for completion, and how they are timed against a deadline."""

import multiprocessing
import signal
import warnings
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np
import scipy.sparse as sp
from cmfrec import CMF
from myfm import MyFMRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.preprocessing import OneHotEncoder

from problems import Array, Factors, rms
from timing import CORES, timed

T = TypeVar("T")
Predictor = Callable[[sp.coo_matrix, sp.coo_matrix], Array]

# A run shorter than this is repeated, since the first of a process pays for its start.
BRIEF_SECONDS = 0.05
# A method's steps grow by the first factor until they suffice, and are then bisected to the second.
STRIDE, RESOLUTION = 6, 1.125
# A method that has not arrived after this many steps is stuck.
MOST_STEPS = 4096


def factorise(observed: sp.coo_matrix, **options: object) -> Factors:
    """cmfrec in double precision, with no offsets."""
    unused = ("user_bias", "item_bias", "center", "use_float", "precompute_for_predictions")
    model = CMF(nthreads=CORES, verbose=False, **dict.fromkeys(unused, False), **options)
    model.fit(observed)
    return Factors(model.A_, model.B_)


def gibbs(train: Array, test: Array) -> Array:
    """myFM's predictions at rank 16 after 200 sweeps, clipped to the range of the ratings."""
    encoder, values = OneHotEncoder(handle_unknown="ignore"), train[:, 2]
    design, model = encoder.fit_transform(train[:, :2]), MyFMRegressor(rank=16, random_seed=0)
    model.fit(design, values, n_iter=200, group_shapes=[len(ids) for ids in encoder.categories_])
    predictions = model.predict(encoder.transform(test[:, :2]))
    return np.asarray(predictions.clip(values.min(), values.max()))


def _cmfrec_defaults(train: sp.coo_matrix, test: sp.coo_matrix) -> Array:
    return np.asarray(CMF(nthreads=CORES).fit(train).predict(test.row, test.col))


def _myfm(train: sp.coo_matrix, test: sp.coo_matrix) -> Array:
    return gibbs(*(np.column_stack([cells.row, cells.col, cells.data]) for cells in (train, test)))


def _impute(imputer: KNNImputer, train: sp.coo_matrix, test: sp.coo_matrix) -> Array:
    table = np.full(train.shape, np.nan)
    table[train.row, train.col] = train.data
    with warnings.catch_warnings(action="ignore"):
        return np.asarray(imputer.fit_transform(table)[test.row, test.col])


# Peers that are told nothing. The imputers need the table as a dense array.
UNTUNED: dict[str, Predictor] = {"cmfrec": _cmfrec_defaults, "myFM": _myfm}
IMPUTERS: dict[str, Predictor] = {
    "KNNImputer": partial(_impute, KNNImputer()),
    "IterativeImputer": partial(_impute, IterativeImputer(random_state=0)),
}
# cmfrec's methods, the likeliest to win first: the option that counts the steps, and the others.
METHODS: dict[str, tuple[str, dict[str, object]]] = {
    "cmfrec L-BFGS": ("maxiter", {"method": "lbfgs"}),
    "cmfrec CG": ("niter", {"use_cg": True, "finalize_chol": False}),
    "cmfrec ALS": ("niter", {"use_cg": False}),
}


def apart(work: Callable[[], T]) -> T | None:
    """The result of `work` in a process of its own, or None if a deadline ended that process."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["cmfrec", "myfm", "sklearn.impute", "scipy.io"])
    with ProcessPoolExecutor(1, context) as pool:
        future = pool.submit(work)
        try:
            return future.result()
        except BrokenProcessPool:
            return None


def _timed_within(deadline: float, work: Callable[[], T]) -> tuple[float, T]:
    """Times `work`, or ends the process at the deadline: nothing else interrupts a peer."""
    signal.setitimer(signal.ITIMER_REAL, deadline + BRIEF_SECONDS)
    seconds, result = timed(work)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return timed(work, 3) if seconds < BRIEF_SECONDS else (seconds, result)


def seconds_and_error(
    peer: Predictor, train: sp.coo_matrix, test: sp.coo_matrix, deadline: float
) -> tuple[float, float]:
    """One run of an untuned peer. Call it through `apart`."""
    seconds, predictions = _timed_within(deadline, partial(peer, train, test))
    return seconds, rms(predictions - test.data)


def seconds_to_reach(
    method: str,
    fit: Callable[..., Factors],
    score: Callable[[Factors], float],
    goal: float,
    deadline: float,
) -> float | None:
    """The time of the fewest steps that score `goal` or less. Call it through `apart`."""
    counter, options = METHODS[method]

    def attempt(steps: int) -> tuple[float, bool]:
        seconds, found = _timed_within(deadline, partial(fit, **options, **{counter: steps}))
        return seconds, all(np.isfinite(side).all() for side in found) and score(found) <= goal

    short, enough = 0, 2
    seconds, reached = attempt(enough)
    while not reached:
        # The last attempt takes as many steps as the deadline allows.
        most = min(int(enough * deadline / seconds), MOST_STEPS)
        short, enough = enough, most if most < 2 * STRIDE * enough else STRIDE * enough
        if enough <= short * RESOLUTION:
            return None
        seconds, reached = attempt(enough)
    while enough > max(short + 1, short * RESOLUTION):
        middle = max(short + 1, int((short * enough) ** 0.5))
        taken, reached = attempt(middle)
        short, enough = (short, middle) if reached else (middle, enough)
        seconds = min(seconds, taken) if reached else seconds
    return seconds
