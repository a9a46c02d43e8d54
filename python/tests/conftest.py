import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lrkit


@pytest.fixture
def a():
    """A matrix of rank 1, whose hole is 6."""
    return np.array([[1, 2, 3], [2, 4, np.nan], [3, 6, 9]])


@pytest.fixture
def noisy():
    """A table of rank 2 with noise 0.1, and the same with a fifth of it hidden."""
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(80, 2)) @ rng.normal(size=(2, 20)) + 0.1 * rng.normal(size=(80, 20))
    return truth, np.where(rng.random(truth.shape) < 0.2, np.nan, truth)


@pytest.fixture
def ratings(noisy):
    """The known cells of that table, shuffled, under text and integer ids."""
    i, j = np.nonzero(~np.isnan(noisy[1]))
    frame = pd.DataFrame({"user": [f"ü{k}" for k in i], "item": 10 * j, "stars": noisy[1][i, j]})
    return frame.sample(frac=1, random_state=0)


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter in the test's folder, with this copy of the package."""
    environment = os.environ | {"PYTHONPATH": str(Path(lrkit.__file__).parents[1])}

    def run(*arguments, status=0, folder=tmp_path):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def lr(python):
    return lambda line, status=0: python("-m", "lrkit", *line.split(), status=status)
