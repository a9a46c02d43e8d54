"""Sparse matrices and frames of triplets."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from lrkit import FitWarning, MatrixCompletion


def plain(**options):
    return MatrixCompletion(rank=1, lam=0, **options)


@pytest.mark.parametrize("form", ["coo", "csr", "csc"])
def test_a_stored_zero_is_data_and_an_absent_cell_is_not(form):
    places = np.divmod(np.arange(8), 3)
    for last_row, fill in ([0, 0], 0), ([3, 6], 9):
        matrix = scipy.sparse.coo_array(([1, 2, 3, 2, 4, 6, *last_row], places)).asformat(form)
        model = plain().fit(matrix)
        assert model.predict(2, 2) == pytest.approx(fill, abs=1e-5)
        assert not model.is_fallback(2, 2)


def test_the_zeros_of_a_diagonal_are_data():
    matrix = scipy.sparse.dia_array(([[1.0, 0.0], [9.0, 2.0], [0.0, 9.0]], [0, 1, -1]), (2, 2))
    assert_allclose(plain().fit(matrix).predict(*np.indices((2, 2))), [[1, 2], [0, 0]], atol=1e-6)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("p", "q"),
    [
        ("7", "007"),
        (2**53, 2**53 + 1),
        (-1, 0),
        (0.5, 2.0),
        (datetime.datetime(2020, 1, 1), datetime.datetime(2020, 1, 2)),
    ],
)
def test_ids_of_any_type_come_back_as_given(frame, p, q):
    data = frame({"row": [p, p, q], "column": [q, p, q], "value": [1, 2, 2]})
    model = plain().fit(data)
    assert_allclose(model.predict([q, p], [p, q]), [4, 1], rtol=1e-6)
    assert_allclose(model.predict(data["row"].to_numpy(), data["column"]), [1, 2, 2], rtol=1e-6)
    best = model.recommend(5, exclude=data)
    assert (best.row.tolist(), best.column.tolist(), best.rank.tolist()) == ([q], [p], [1])


def test_an_unknown_id_is_marked():
    model = plain().fit(pd.DataFrame([("a", "x", 1), ("a", "y", 2), ("b", "x", 2)]))
    rows, columns = ["b", "z", "a", None], ["y", "x", "x", "x"]
    with pytest.warns(FitWarning, match="2 of 4 pairs"):
        assert_allclose(model.predict(rows, columns), [4, 1.5, 1, 1.5], rtol=1e-6)
    assert model.is_fallback(rows, columns).tolist() == [False, True, False, True]
    assert model.predict([], []).shape == (0,)
    with pytest.raises(ValueError, match="differ in shape"):
        model.predict(rows, columns[:2])
    with pytest.raises(ValueError, match="interval needs"):
        model.predict("a", "x", interval=0.9)


def test_a_repeated_cell_is_never_summed():
    frame = pd.DataFrame([("a", "z", None), ("a", "x", 1), ("a", "y", 2), ("a", "x", 3)])
    with pytest.raises(ValueError, match="row a, column x is given twice, at positions 1 and 3"):
        plain().fit(frame)
    with pytest.raises(ValueError, match="given twice"):
        plain().fit(scipy.sparse.coo_array(([1, 3], ([0, 0], [0, 0]))))
    for how, value in ("mean", 2), ("last", 3):
        assert plain(duplicates=how).fit(frame[1:]).predict("a", "x") == pytest.approx(value)


def test_a_weight_of_zero_drops_a_line():
    frame = pd.DataFrame([("a", "x", 1), ("a", "y", 2), ("b", "x", 2), ("b", "y", 99)])
    assert plain().fit(frame, weights=[1, 2, 1, 0]).predict("b", "y") == pytest.approx(4)


def test_intervals_cover_held_out_ratings(ratings):
    model, test = MatrixCompletion().fit(ratings[:1000]), ratings[1000:]
    prediction, lower, upper = model.predict(test.user, test.item, interval=0.8)
    assert 0.7 < np.mean((lower <= test.stars) & (test.stars <= upper)) < 0.9
    assert_array_equal(prediction, model.predict(test.user, test.item))
    assert -model.score(test) == pytest.approx(np.sqrt(np.mean((prediction - test.stars) ** 2)))


def test_recommendations_are_the_highest_predictions(ratings):
    model = MatrixCompletion().fit(ratings)
    every = model.predict(model.rows_[:, None], model.columns_)
    best = model.recommend(3)
    assert_allclose(best.prediction.reshape(-1, 3), -np.sort(-every)[:, :3])
    assert_allclose(model.predict(best.row, best.column), best.prediction)
    with pytest.raises(ValueError, match="top must be"):
        model.recommend(0)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pd.DataFrame(np.ones((2, 4))), "3 columns"),
        (pd.DataFrame([("a", "x", 1), (None, "y", 2)]), "row id at position 1 is missing"),
        (pd.DataFrame([(7, "x", 1), ("7", "y", 2)]), "read the same"),
        (pd.DataFrame([("a", "x", np.inf)]), "row a, column x holds inf"),
        (scipy.sparse.csr_array((3, 3)), "no cell is known"),
        (scipy.sparse.coo_array(([1.0], ([0], [0])), shape=(2**40, 2)), "past the limit"),
    ],
)
def test_bad_data_is_refused(data, cause):
    with pytest.raises(ValueError, match=cause):
        plain().fit(data)


def test_new_rows_are_matched_by_labels_that_count_from_0():
    cells = pd.DataFrame({"user": list("aaabbb"), "item": [2, 0, 1] * 2, "x": [3, 1, 2, 6, 2, 4]})
    model = MatrixCompletion(1, lam=0).fit(cells)
    filled = model.transform(pd.DataFrame([[5, np.nan, np.nan]]))
    np.testing.assert_allclose(filled, [[5, 10, 15]])


def test_arrays_may_start_at_any_byte():
    unaligned = np.frombuffer(b"." + np.array([1, 2, 2, np.nan]).tobytes(), offset=1).reshape(2, 2)
    assert MatrixCompletion(1, lam=0).fit(unaligned).predict(1, 1) == pytest.approx(4)
