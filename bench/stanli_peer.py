"""stanli in its fast mode, otherwise at its defaults. Translating the program and starting Python are not timed."""

import ctypes
import time
from pathlib import Path
from typing import Any

from bench.engine import Array, Case, Gradient, Run, execute
from bench.isolated import isolated

TIMER = Path(__file__).with_name("callback_timer.c")


def translated(case: Case) -> tuple[Any, str]:
    import stanli

    return stanli, stanli.stan_to_mir(case.stan_model.read_text(), fast_math=True)


class Stanli:
    name = "stanli"

    def __init__(self, cache: Path) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        self.timer = cache / "callback_timer.so"
        execute(["cc", "-O2", "-shared", "-fPIC", TIMER, "-o", self.timer])

    def prepare(self, case: Case) -> None:
        """Nothing is compiled ahead."""

    def gradient(self, case: Case, points: Array) -> Gradient:
        def work() -> Gradient:
            stanli, program = translated(case)
            model = stanli.Model(mir=program, data=case.data, fast_math=True)
            gradient = model.log_prob_grad(points[0])[1]
            # A call from Python costs more than a small gradient, so the loop is in C.
            timer = ctypes.CDLL(str(self.timer)).nanoseconds_per_gradient
            timer.restype = ctypes.c_double
            timer.argtypes = [ctypes.c_void_p] * 4 + [ctypes.c_size_t] * 2
            spare = gradient.copy()
            arrays = points.ctypes.data, spare.ctypes.data
            return Gradient(timer(stanli._lib.stanli_grad, model._m, *arrays, *points.shape), gradient)

        return isolated(work)

    def sample(self, case: Case, seed: int, folder: Path) -> Run:
        def work() -> Run:
            stanli, program = translated(case)
            start = time.perf_counter()
            fit = stanli.Model(mir=program, data=case.data, fast_math=True, seed=seed).sample(seed=seed, refresh=0)
            return Run(time.perf_counter() - start, fit.draws())

        return isolated(work)
