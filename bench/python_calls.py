"""What the Python package adds to the C calls behind it, on the coin. `make bench` puts it on PYTHONPATH.

Each figure is the least CPU time of many calls on one thread. The C calls are made through cffi with their arguments
ready, which costs about a microsecond.
"""

import time
from collections.abc import Callable

import posterity
from posterity._data import entries, native_data
from posterity._native import ffi, lib

ROUNDS = 300
PATH, DATA = "examples/coin.stan", {"n": 100, "h": 61, "a": 10, "b": 10}


def milliseconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def race(name: str, in_c: Callable[[], object], in_python: Callable[[], object]) -> None:
    c, python = map(min, zip(*((milliseconds(in_c), milliseconds(in_python)) for _ in range(ROUNDS)), strict=True))
    print(f"{name:10}{c:10.3f}{python:10.3f}{python - c:10.3f}")


def main() -> None:
    error, data, model = ffi.new("PosterityError *"), native_data(entries(DATA)), posterity.Model(PATH, DATA)
    fit = model.sample(seed=1)
    sampling = ffi.new("PosteritySampleOptions *", lib.posterity_sample_defaults())
    optimizing = ffi.new("PosterityOptimizeOptions *", lib.posterity_optimize_defaults())
    for options in sampling, optimizing:
        options.run.seed = options.run.threads = 1

    def create() -> None:
        program = lib.posterity_program_read(PATH.encode(), error)
        lib.posterity_model_free(lib.posterity_model_create(program, data, ffi.NULL, error))
        lib.posterity_program_free(program)

    print(f"{'ms':10}{'C':>10}{'Python':>10}{'added':>10}")
    race("Model", create, lambda: posterity.Model(PATH, DATA))
    race(
        "sample",
        lambda: lib.posterity_fit_free(lib.posterity_sample(model._native, sampling, error)),
        lambda: model.sample(seed=1, threads=1)["theta"],
    )
    race(
        "optimize",
        lambda: lib.posterity_fit_free(lib.posterity_optimize(model._native, optimizing, error)),
        lambda: model.optimize(seed=1, threads=1)["theta"],
    )
    race("summary", lambda: lib.posterity_text_free(lib.posterity_fit_json(fit._native, ffi.NULL, error)), fit.summary)


if __name__ == "__main__":
    main()
