"""The estimators as scikit-learn uses them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

from lrkit import LowRankImputer, MatrixCompletion, RobustPCA

transformers = pytest.mark.parametrize("kind", [LowRankImputer, RobustPCA])
# The checks fit a few cells of pure noise, of which a fit is right to warn.
on_noise = pytest.mark.filterwarnings("ignore::UserWarning")


@on_noise
@transformers
def test_check_estimator(kind):
    checks.check_estimator(kind())


@on_noise
@transformers
@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_output_transform_pandas,
    ],
)
def test_checks_of_frames(kind, check):
    check(kind.__name__, kind())


@transformers
def test_set_output_makes_frames_of_arrays(kind, noisy):
    for library, frame in ("pandas", pd.DataFrame), ("polars", pl.DataFrame):
        assert isinstance(kind().set_output(transform=library).fit_transform(noisy[1]), frame)


@transformers
def test_a_search_over_a_pipeline_finds_the_rank(kind, noisy):
    truth, table = noisy
    pipeline = make_pipeline(kind(), LinearRegression())
    name = f"{kind.__name__.lower()}__rank"
    search = GridSearchCV(pipeline, {name: [1, 2]}, cv=2).fit(table, truth[:, 0] - truth[:, 7])
    assert search.best_params_ == {name: 2}


def test_a_search_scores_ratings(ratings):
    search = GridSearchCV(MatrixCompletion(), {"lam": [10, 0.5]}, cv=KFold(3)).fit(ratings)
    assert search.best_params_ == {"lam": 0.5}


@pytest.mark.parametrize("kind", [LowRankImputer, RobustPCA, MatrixCompletion])
def test_a_pickle_gives_the_same_bits_and_a_clone_is_unfitted(kind, noisy):
    table = noisy[1]
    fit = kind(rank=np.int64(2)).fit(table)
    copy = pickle.loads(pickle.dumps(fit))
    assert_array_equal(copy.transform(table), fit.transform(table))
    assert copy.report_.status == "converged"
    with pytest.raises(NotFittedError):
        clone(fit).transform(table)
