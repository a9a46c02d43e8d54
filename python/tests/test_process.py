"""Threads, processes, Ctrl-C and what is printed."""

import multiprocessing
import os
import signal
import threading

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lrkit import LowRankImputer

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def test_a_fit_is_silent_unless_asked(a, capfd):
    assert LowRankImputer().fit_transform(a)[1, 2] == pytest.approx(6)
    assert capfd.readouterr() == ("", "")
    LowRankImputer(verbose=True).fit(a)
    printed = capfd.readouterr()
    assert "iteration" in printed.err and not printed.out


def test_only_the_seed_changes_the_result(noisy):
    def fill(**options):
        return LowRankImputer(**options).fit_transform(noisy[1])

    assert_allclose(fill(threads=1), fill(threads=3), rtol=1e-9)
    assert_array_equal(fill(random_state=None), fill())
    assert (fill(random_state=np.random.default_rng(1)) != fill()).any()


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_joblib_gives_the_same_bits(backend, noisy):
    jobs = [joblib.delayed(LowRankImputer().fit_transform)(noisy[1]) for _ in range(4)]
    for filled in joblib.Parallel(2, backend=backend)(jobs):
        assert_array_equal(filled, _fill(noisy[1]))


def _fill(table):
    return LowRankImputer().fit_transform(table)


@posix
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_threads_of_its_own(noisy):
    expected = _fill(noisy[1])
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert_array_equal(children.apply_async(_fill, [noisy[1]]).get(timeout=60), expected)


@pytest.fixture
def interruptible():
    """A job that a shell starts in the background ignores SIGINT, and Python leaves that so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@posix
def test_another_thread_can_interrupt_an_endless_fit(interruptible, monkeypatch):
    """The thread can run only if the fit has released the interpreter lock."""
    rng, running = np.random.default_rng(0), threading.Event()
    table = np.where(rng.random((200, 200)) < 0.5, np.nan, rng.normal(size=(200, 200)))
    monkeypatch.setattr("sys.stderr.flush", running.set)
    threading.Thread(
        target=lambda: running.wait(60) and os.kill(os.getpid(), signal.SIGINT), daemon=True
    ).start()
    imputer = LowRankImputer(lam=1e-9, method="plain-mm", tol=1e-15, max_iter=10**9, verbose=True)
    with pytest.raises(KeyboardInterrupt):
        imputer.set_params(time_limit=60).fit(table)
    assert not hasattr(imputer, "report_")
