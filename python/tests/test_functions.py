"""svd, sense, lambda_path, inpaint and background."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import lrkit


def test_svd_agrees_with_lapack():
    matrix = scipy.sparse.random_array((60, 40), density=0.2, rng=0)
    left, values, right = np.linalg.svd(matrix.toarray())
    for form in matrix, matrix.tocsc(), matrix.toarray():
        u, s, v = lrkit.svd(form, 3)
        assert_allclose(s, values[:3])
        assert_allclose((u * s) @ v.T, (left[:, :3] * values[:3]) @ right[:3], atol=1e-6)


def test_svd_does_not_wrap_small_integers():
    assert_allclose(lrkit.svd(np.uint8([[200, 100], [100, 50]]), 2).s, [250, 0], atol=1e-6)
    repeated = scipy.sparse.coo_array((np.uint8([200, 100]), ([0, 0], [0, 0])), shape=(2, 2))
    assert_allclose(lrkit.svd(repeated, 1).s, [300])
    assert repeated.nnz == 2


def test_sense_finds_the_matrix_and_the_outliers():
    rng = np.random.default_rng(0)
    truth, a = np.outer(rng.normal(size=6), rng.normal(size=5)), rng.normal(size=(120, 6, 5))
    y = np.tensordot(a, truth)
    y[[3, 50]] += 100
    x, report = lrkit.sense(np.asfortranarray(a), y, return_report=True)
    assert_allclose(x, truth, atol=1e-5)
    assert (report.rank, report.outlier_positions.tolist()) == (1, [3, 50])


def test_a_path_has_its_best_penalty_inside(noisy):
    best, steps = lrkit.lambda_path(noisy[1])
    assert steps[0].lam > best.lam > steps[-1].lam
    assert best.estimated_rmse == min(step.estimated_rmse for step in steps)
    assert len(lrkit.lambda_path(noisy[1], 3).steps) == 3


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4"])
def test_inpaint_changes_only_the_holes(dtype):
    y, x = np.mgrid[:40, :48]
    truth = np.dstack([120 + 80 * np.sin(x / 2), 4 * y, x + y]).astype(dtype)
    mask = np.random.default_rng(0).random(x.shape) < 0.2
    damaged = np.where(mask[..., None], 255, truth)
    mended = lrkit.inpaint(damaged, mask)
    assert mended.dtype == truth.dtype and (damaged[mask] == 255).all()
    assert_array_equal(mended[~mask], truth[~mask])
    assert np.abs(mended.astype(float) - truth)[mask].mean() < 3


def test_inpaint_takes_nan_for_a_hole(a):
    assert lrkit.inpaint(a)[1, 2] == pytest.approx(6)


@pytest.mark.parametrize(("dtype", "unit"), [("u1", 1), ("i8", 1), ("u2", 257), ("f8", 1 / 255)])
@pytest.mark.parametrize("colours", [(), (3,)])
def test_background_finds_the_moving_pixel(dtype, unit, colours):
    moving = np.eye(10, 20, dtype=bool).reshape(10, 4, 5)
    frames = np.full((10, 4, 5, *colours), 100 * unit, dtype)
    frames[moving] = 20 * unit
    scene, mask = lrkit.background(list(frames), raw_mask=True)
    assert_array_equal(mask, moving)
    assert_allclose(scene, np.full_like(frames, 100 * unit), strict=True)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lrkit.svd([[1, np.nan]], 1), "row 0, column 1 holds NaN"),
        (lambda: lrkit.sense([[[1, np.inf]]], [1]), "row 1, column 2 .*counted from 1"),
        (lambda: lrkit.inpaint([[np.nan, np.inf]]), r"2 \(counted from 1\) is .* masked$"),
        (lambda: lrkit.svd(np.eye(2), 3), "1 to 2"),
        (lambda: lrkit.sense(np.ones((4, 2, 2)), [1, 2, 3]), "4 .*expected, 3 given"),
        (lambda: lrkit.sense(np.ones((4, 0, 2)), [1, 2, 3, 4]), "nothing to fit"),
        (lambda: lrkit.sense(np.ones((4, 4)), [1, 2, 3, 4]), "3 dimensions"),
        (lambda: lrkit.inpaint(np.ones((3, 3)), np.ones((2, 2))), "the mask has the shape"),
        (lambda: lrkit.inpaint(np.ones((3, 3)), np.ones((3, 3))), "every pixel is missing"),
        (lambda: lrkit.background([np.ones((4, 4)), np.ones((4, 5))]), "frame 1 has the shape"),
        (lambda: lrkit.background(np.full((3, 4, 4), np.nan)), "finite"),
        (lambda: lrkit.background([]), "count × height × width"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="'seed'.*random_state"):
        lrkit.svd(np.eye(2), 1, seed=1)
