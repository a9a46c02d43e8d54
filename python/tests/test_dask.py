"""Fits on a real cluster of worker processes, on the loopback address alone."""

import os
import pickle
import shutil
import signal
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, wait

import lrkit
import lrkit.dask
from lrkit._blocks import Blocks

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:Sending large graph")


@pytest.fixture(scope="module")
def client():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(lrkit.__file__).parents[1]))
        options = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": 50}
        # Port 0 is any free one; with no address at all, the scheduler wants port 8787.
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with LocalCluster(processes=True, **loopback, **options) as c, Client(c) as client:
            yield client


@pytest.fixture(scope="module")
def split():
    """Noisy ratings of rank 3 under text and integer ids: those to fit, and those held out."""
    rng = np.random.default_rng(0)
    u, v = rng.normal(size=(3000, 3)), rng.normal(size=(300, 3))
    i, j = np.divmod(rng.choice(3000 * 300, 220_000, replace=False), 300)
    stars = 3 + (u[i] * v[j]).sum(axis=1) + 0.5 * rng.normal(size=len(i))
    frame = pd.DataFrame({"user": [f"ü{k}" for k in i], "item": 10 * j, "stars": stars})
    return frame[:200_000], frame[200_000:]


def spread(frame):
    return dd.from_pandas(frame, npartitions=5, sort=False)


@pytest.fixture(scope="module")
def automatic(client, split):
    return lrkit.dask.complete(spread(split[0]))


def test_the_automatic_fit_predicts_as_well_as_on_one_machine(automatic, split):
    train, test = split
    local = lrkit.MatrixCompletion().fit(train)
    assert automatic.score(test) == pytest.approx(local.score(test), rel=0.005)
    assert automatic.report_.estimated_rmse == pytest.approx(-local.score(test), rel=0.03)
    _, lower, upper = automatic.predict(test.user, test.item, interval=0.9)
    assert np.mean((lower <= test.stars) & (test.stars <= upper)) == pytest.approx(0.9, abs=0.02)
    assert pickle.loads(pickle.dumps(automatic)).score(test) == automatic.score(test)


@pytest.mark.parametrize("blocks", [None, 6])
def test_a_rank_and_a_penalty_reach_the_same_objective(client, split, blocks):
    train, test = split
    local = lrkit.MatrixCompletion(4, lam=5).fit(train)
    model = lrkit.dask.complete(spread(train), 4, lam=5, blocks=blocks)
    assert model.report_.objective == pytest.approx(local.report_.objective, rel=1e-6)
    expected = local.predict(test.user, test.item)
    np.testing.assert_allclose(model.predict(test.user, test.item), expected, atol=1e-4)


def test_blocks_stay_on_their_workers(client, split, monkeypatch):
    send, homes = Blocks.send, []

    def send_and_look(self, messages, sums):
        wait(self.blocks)
        homes.append({key: tuple(at) for key, at in client.who_has(self.blocks).items()})
        return send(self, messages, sums)

    monkeypatch.setattr(Blocks, "send", send_and_look)
    lrkit.dask.complete(spread(split[0]), 3, lam=5)
    assert len(homes) > 20 and all(home == homes[0] for home in homes)
    assert len(set(homes[0].values())) == 2


def test_the_example_in_the_manual_runs(client, tmp_path, monkeypatch):
    root = Path(__file__).parents[2]
    shutil.copy(root / "samples/ratings.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec((root / "docs/scale.md").read_text("utf-8").split("```python")[1].split("```")[0], {})
    assert lrkit.load("m.npz").n_features_in_ == pd.read_csv("ratings.csv").item.nunique()


def test_integer_columns_keep_their_order_over_any_number_of_blocks(client):
    i, j = np.indices((4, 20)).reshape(2, -1)
    frame = pd.DataFrame({"i": i, "j": j, "value": (1 + i) * (1 + j)})
    for blocks in 3, 9:
        model = lrkit.dask.complete(spread(frame), 1, lam=0, blocks=blocks)
        row = np.where(np.arange(20) < 3, 5.0 * np.arange(1, 21), np.nan)[None]
        np.testing.assert_allclose(model.transform(row)[0], 5 * np.arange(1, 21))
    with pytest.raises(ValueError, match="computed first"):
        model.score(spread(frame))


def test_a_tiny_frame_is_filled_and_the_workers_keep_nothing(client):
    frame = pd.DataFrame({"a": list("aabb"), "b": list("xyxx"), "c": [1, 2, 1, 3]})
    model = lrkit.dask.complete(spread(frame), 1, lam=0, duplicates="mean", blocks=4)
    assert model.predict("b", "y") == pytest.approx(4)
    deadline = time.monotonic() + 30
    while any(client.has_what().values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("columns", "options", "cause"),
    [
        (("aab", "xxy", [1, 2, 3]), {}, "row a, column x is given twice; choose"),
        ((["a", "b", None], "xxy", [1, 2, 3]), {}, "row id at position 2 of partition 0"),
        (("abb", "xxy", [1, 2, np.inf]), {}, "row b, column y holds inf"),
        (("abb", "xxy", ["1", "2", "red"]), {}, "partition 0.*red"),
        (("abb", "xxy", [np.nan] * 3), {}, "no cell is known"),
        (("abb", "xxy"), {}, "3 columns"),
        (("abb", "xxy", [1, 2, 3]), {"lam": 1}, "lam needs rank"),
        (("abb", "xxy", [1, 2, 3]), {"rank": 3}, "1 to 2"),
    ],
)
def test_bad_input_is_refused_with_its_cause(client, columns, options, cause):
    frame = pd.DataFrame({name: list(column) for name, column in zip("abc", columns, strict=False)})
    with pytest.raises(ValueError, match=cause):
        lrkit.dask.complete(dd.from_pandas(frame, npartitions=1), **options)


def test_a_killed_worker_changes_nothing(client, split, automatic, monkeypatch):
    """This comes last, since it leaves the cluster a worker short for a while."""
    send, sizes = Blocks.send, []

    def send_and_kill(self, messages, sums):
        sizes.append(len(messages[0]))
        arrived = send(self, messages, sums)
        if len(sizes) == automatic.n_iter_:
            holder = next(iter(client.who_has(self.blocks[:1]).values()))[0]
            os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)
        return arrived

    monkeypatch.setattr(Blocks, "send", send_and_kill)
    model = lrkit.dask.complete(spread(split[0]))
    # The new block was sent every sweep that it had missed.
    assert max(sizes[automatic.n_iter_ :]) > 10 * np.median(sizes)
    assert model.score(split[1]) == automatic.score(split[1])
