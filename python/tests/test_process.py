"""Interruption, threads, other processes and memory."""

import ctypes
import gc
import multiprocessing
import pickle
import signal
import threading
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import posterity

ENDLESS = {"warmup": 10**9, "threads": 1}


def test_ctrl_c_stops_a_run(coin):
    """The signal comes from another thread once the run is under way, so most likely while it is in C."""
    timer = threading.Timer(0.02, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        coin.sample(progress=lambda _: timer.ident or timer.start(), **ENDLESS)
    assert coin.sample(seed=1).converged


def test_progress_is_reported_and_its_exception_ends_the_run(coin):
    def watch(progress):
        raise LookupError(progress.stage)

    with pytest.raises(LookupError, match="warm-up"):
        coin.sample(progress=watch, **ENDLESS)


def test_an_interrupted_run_resumes(coin):
    def interrupt(_):
        raise KeyboardInterrupt

    options = {"seed": 1, "draws": 100_000, "thin": 200, "threads": 1}  # long enough to report its progress
    with pytest.raises(KeyboardInterrupt):
        coin.sample(output="fit", progress=interrupt, **options)
    assert (posterity.resume("fit")["theta"] == coin.sample(**options)["theta"]).all()
    assert posterity.load("fit").converged


def test_threads_and_processes_give_the_same_draws(line):
    expected = [line.sample(seed=seed)["rate"] for seed in range(3)]
    for pool in ThreadPoolExecutor(3), ProcessPoolExecutor(1, multiprocessing.get_context("spawn")):
        with pool:
            futures = [pool.submit(line.sample, seed=seed) for seed in range(3)]
            assert all((future.result()["rate"] == rate).all() for future, rate in zip(futures, expected, strict=True))


def test_what_comes_from_a_fit_outlives_it(coin):
    fit = pickle.loads(pickle.dumps(coin.sample(seed=1)))
    theta, likelihood, model = fit["theta"], fit.log_likelihood(), pickle.loads(pickle.dumps(fit.model))
    del fit
    gc.collect()
    again = model.sample(seed=1)
    assert (theta == again["theta"]).all() and (likelihood == again.log_likelihood()).all()


class MallocInfo(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "arena a b c hblkhd d e uordblks f g".split()]


def test_a_thousand_fits_leak_nothing():
    """The collector is off, so memory must be freed as soon as its last reference goes."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo

    def bytes_after(rounds):
        for seed in range(rounds):
            model = posterity.Model("coin.stan", "coin.json")
            fit = model.sample(seed=seed, chains=1, draws=20, warmup=20, threads=1, init={"theta": 0.5})
            fit["theta"], fit.summary()
        return mallinfo().uordblks + mallinfo().hblkhd

    gc.disable()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", posterity.PosterityWarning)
            before = bytes_after(50)
            assert bytes_after(1000) - before < 16 * 1000  # the smallest block has 32 bytes
    finally:
        gc.enable()
