"""Tables with holes: types, labels, options and refusals."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from lrkit import ConvergenceWarning, FitWarning, LowRankImputer, RobustPCA


def plain():
    return LowRankImputer(rank=1, lam=0)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


HOLE = [[0, 0], [0, 0], [0, 1]]


@pytest.mark.parametrize(
    "table",
    [
        *(np.array([[2, 1], [4, 2], [5, nan]], t) for t in ("f2", "f4", ">f8", "g", "O")),
        *(np.ma.array([[2, 1], [4, 2], [5, 9]], t, mask=HOLE) for t in ("u1", "i8")),
        [[2, 1], [4, 2], [5, None]],
        pd.DataFrame([[2, 1], [4, 2], [5, None]], dtype="Int64"),
        pd.DataFrame([[2, 1], [4, 2], [5, pd.NA]], dtype=object),
        pd.DataFrame([[2, 1], [4, 2], [5, nan]], dtype="Sparse[float]"),
        pl.DataFrame({"p": [2, 4, 5], "q": [1, 2, None]}),
    ],
)
def test_any_type_is_filled_with_a_fraction(table):
    assert_allclose(plain().fit_transform(table), [[2, 1], [4, 2], [5, 2.5]], rtol=1e-6)


def test_any_layout_gives_the_same_bits_and_is_untouched(a):
    expected, before = plain().fit_transform(a), a.copy()
    assert expected[1, 2] == pytest.approx(6)
    read_only = np.broadcast_to(a, a.shape)
    unaligned = np.frombuffer(b"\0" + a.tobytes(), offset=1).reshape(3, 3)
    strided, backwards = np.repeat(a, 2, axis=1)[:, ::2], a[::-1].copy()[::-1]
    for table in a, read_only, unaligned, np.asfortranarray(a), strided, backwards:
        assert_array_equal(plain().fit_transform(table), expected)
        RobustPCA().fit(table).transform(table)
        assert_array_equal(table, before)


def test_frames_keep_their_labels(a):
    frame = pd.DataFrame(a, index=["x", "y", "x"], columns=list("pqr"))
    for result in plain().fit_transform(frame), RobustPCA().fit(frame).low_rank_:
        pd.testing.assert_frame_equal(result, frame.fillna(6), rtol=1e-5)
    assert plain().fit_transform(pl.DataFrame(a, list("pqr"), orient="row")).columns == list("pqr")


def test_new_rows_are_filled_alone_or_together(a):
    imputer = plain().fit(a)
    assert_allclose(imputer.transform([[4, nan, 12]]), [[4, 8, 12]], rtol=1e-6)
    assert_allclose(imputer.transform([[nan, 1, 1.5], [4, nan, 12]])[1, 1], 8, rtol=1e-6)
    with pytest.raises(ValueError, match="2 features.*expecting 3"):
        imputer.transform([[4, nan]])


@pytest.mark.parametrize("imputer", [plain(), LowRankImputer(), LowRankImputer(lam=0.5, tol=1e-12)])
def test_fit_transform_agrees_with_transform(imputer, a):
    assert_allclose(imputer.fit_transform(a), imputer.transform(a), rtol=1e-6)


def test_the_default_fit_knows_its_error(noisy):
    truth, table = noisy
    holes, imputer = np.isnan(table), LowRankImputer()
    filled, lower, upper = imputer.fit_interval(table, 0.9)
    error = rmse(filled[holes], truth[holes])
    assert error < 0.13 and imputer.report_.estimated_rmse == pytest.approx(error, rel=0.25)
    assert 0.82 < np.mean(((lower <= truth) & (truth <= upper))[holes]) < 0.97
    assert_array_equal(lower[~holes], table[~holes])
    assert rmse(imputer.transform(table)[holes], filled[holes]) < 0.3 * error


def test_the_penalty_shrinks_singular_values():
    imputer = LowRankImputer(lam=0.5).fit(np.diag([3.0, 1.0]))
    u, v = imputer.factors_
    assert_allclose(u @ v.T, np.diag([2.5, 0.5]), atol=1e-3)
    assert imputer.report_.gap <= 1e-4


def test_options_reach_the_fit(a):
    assert plain().set_params(bounds=(None, 5)).fit_transform([[1, 2], [2, 4], [3, nan]])[2, 1] == 5
    nuclear = LowRankImputer(method="mm").fit_transform([[1, 2], [2, nan]])
    assert nuclear[1, 1] == pytest.approx(1, abs=1e-3)
    a[0, 0], weights = 50, np.ones((3, 3))
    weights[0, 0] = 0
    assert plain().fit_transform(a, weights=weights)[1, 2] == pytest.approx(6)


def test_labels_get_probabilities(noisy):
    truth, table = noisy
    holes = np.isnan(table)
    chances = LowRankImputer(loss="logistic").fit_transform(np.sign(table))[holes]
    assert chances.min() >= 0 and chances.max() <= 1
    assert np.mean((chances > 0.5) == (truth[holes] > 0)) > 0.85


def test_outliers_are_found_in_old_rows_and_new():
    matrix = np.ones((5, 10))
    matrix[2, 5], matrix[0, 0] = 2, nan
    fit = RobustPCA().fit(matrix)
    assert_allclose(fit.low_rank_, 1, atol=1e-4)
    assert_allclose(fit.sparse_, matrix == 2, atol=1e-4)
    low_rank, sparse = fit.decompose([[1] * 9 + [9]])
    assert_allclose(low_rank, 1, atol=1e-4)
    assert_allclose(sparse, [[0] * 9 + [8]], atol=1e-3)
    outliers = LowRankImputer(loss="robust").fit(matrix).outliers_
    assert_allclose(np.ravel(outliers), [2, 5, 2, 1], atol=1e-4)


def test_a_limit_warns_in_the_callers_name(noisy):
    with pytest.warns(ConvergenceWarning, match="raise max_iter") as caught:
        imputer = LowRankImputer(rank=2, lam=0, max_iter=1, tol=1e-12).fit(noisy[1])
    assert caught[0].filename == __file__
    assert imputer.report_.status == "iteration limit"


def test_an_empty_column_is_named():
    with pytest.warns(FitWarning, match="weight"):
        plain().fit(pd.DataFrame({"p": [1, 2, 3], "q": [2, 4, 6], "weight": nan}))
    with pytest.warns(FitWarning, match="column 2 has no known cell.*counted from 0"):
        plain().fit([[1, 2, nan], [2, 4, nan], [3, 6, nan]])


@pytest.mark.parametrize("kind", [LowRankImputer, RobustPCA])
@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([[1, np.inf], [2, 3]], "row 0, column 1 holds inf.*counted from 0"),
        ([[1, "red"], [2, 3]], "row 0, column 1 of X holds 'red'.*counted from 0"),
        (pd.DataFrame({"p": [1, 2], "q": ["3", "red"]}), "row 1, column q of X holds 'red'"),
        (pd.DataFrame({"when": pd.to_datetime(["2020-01-01"])}), "when of X holds times"),
        (np.full((2, 2), nan), "no cell is known"),
        (np.empty((0, 3)), "0 sample"),
        (np.ones((2, 2, 2)), "2 dimensions"),
        (np.ones((2, 2), complex), "Complex"),
        (scipy.sparse.eye_array(2), "MatrixCompletion.fit takes a sparse matrix"),
        (None, "an array is needed"),
    ],
)
def test_bad_data_is_refused(kind, table, cause):
    with pytest.raises(ValueError, match=cause):
        kind().fit(table)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rank": 4}, "1 to 3"),
        ({"rank": -1}, "rank must be a whole number"),
        ({"rank": 1.5}, "not 1.5"),
        ({"lam": nan}, "finite"),
        ({"method": "best"}, "expected one of"),
        ({"method": "gd"}, "method gd needs rank"),
        ({"bounds": (2, 1)}, "bounds"),
        ({"bounds": 3}, "a pair"),
        ({"tol": 0}, "tolerance"),
        ({"time_limit": -1}, "time_limit"),
        ({"threads": 0}, "threads"),
        ({"scale": "yes"}, "True or False"),
    ],
)
def test_bad_options_are_refused(options, cause, a):
    with pytest.raises(ValueError, match=cause):
        LowRankImputer(**options).fit(a)
