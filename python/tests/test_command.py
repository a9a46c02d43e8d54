"""The command, and models that pass between it and Python."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lrkit


def test_ratings_give_the_same_model_on_both_sides(ratings, lr, tmp_path):
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    report = json.loads(lr("complete ratings.csv --triplets --model theirs.npz --json").stdout)
    ours = lrkit.MatrixCompletion().fit(ratings)
    ours.save(tmp_path / "ours.npz")
    assert ours.report_.estimated_rmse == report["estimated_rmse"]

    expected = ours.predict(ratings.user, ratings.item, interval=0.9)
    theirs = lrkit.load(tmp_path / "theirs.npz")
    assert_array_equal(theirs.predict(ratings.user, ratings.item, interval=0.9), expected)
    lr("predict ours.npz ratings.csv --interval 0.9 -o out.csv")
    assert_allclose(
        pd.read_csv(tmp_path / "out.csv")[list(expected._fields)].T, expected, rtol=1e-9
    )


def test_a_table_model_fills_new_rows_on_both_sides(a, lr, tmp_path):
    table = pd.DataFrame(a, columns=list("pqr"))
    new = pd.DataFrame({"r": [12], "q": [np.nan], "p": [4]})
    table.to_csv(tmp_path / "table.csv", index=False)
    new.to_csv(tmp_path / "new.csv", index=False)
    lrkit.LowRankImputer().fit(table).save(tmp_path / "ours.npz")
    lr("transform ours.npz new.csv -o out.csv")
    lr("complete table.csv --model theirs.npz")
    for filled in (
        pd.read_csv(tmp_path / "out.csv"),
        lrkit.load(tmp_path / "theirs.npz").transform(new),
        lrkit.LowRankImputer.load(tmp_path / "theirs.npz").transform(new[list("pqr")]),
    ):
        assert filled.q[0] == pytest.approx(8)


def test_a_robust_model_loads_as_one(lr, tmp_path):
    np.save(tmp_path / "ones.npy", np.ones((5, 10)))
    lr("rpca ones.npy --model m.npz")
    assert_allclose(lrkit.load(tmp_path / "m.npz").transform([[1] * 9 + [9]]), 1, atol=1e-4)


def test_bad_files_are_refused(a, lr, tmp_path):
    assert "absent.csv" in lr("complete absent.csv", status=2).stderr
    with pytest.raises(FileNotFoundError, match="absent.npz"):
        lrkit.load(tmp_path / "absent.npz")
    with pytest.raises(FileNotFoundError):
        lrkit.LowRankImputer().fit(a).save(tmp_path / "absent" / "m.npz")
    with pytest.raises(ValueError, match="name it .npz"):
        lrkit.LowRankImputer().fit(a).save(tmp_path / "m.xlsx")
    np.savez(tmp_path / "other.npz", a=a)
    with pytest.raises(ValueError, match="not an lr model"):
        lrkit.load(tmp_path / "other.npz")


def test_the_command_starts_without_numpy(python):
    python("-c", "import sys, lrkit.__main__; assert 'numpy' not in sys.modules")
