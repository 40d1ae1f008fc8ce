"""nutpie at its defaults, on the Stan program as BridgeStan compiles it. Its gradient is Stan's, so is not timed."""

import json
import shutil
import time
from pathlib import Path

from bench.cmdstan import digest
from bench.engine import CORES, Array, Case, Run
from bench.isolated import as_columns, isolated


class Nutpie:
    name = "nutpie"

    def __init__(self, cache: Path) -> None:
        self.builds = cache / "nutpie"

    def library(self, case: Case) -> Path:
        return self.builds / digest(case.stan_model.read_bytes()) / "model_model.so"

    def prepare(self, case: Case) -> None:
        def work() -> None:
            import bridgestan

            print(f"Compiling {case.name} for nutpie", flush=True)
            self.library(case).parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copyfile(case.stan_model, self.library(case).with_name("model.stan"))
            bridgestan.compile_model(copy, make_args=["STAN_THREADS=true"])

        if not self.library(case).exists():
            isolated(work)

    def gradient(self, case: Case, points: Array) -> None:
        return None

    def sample(self, case: Case, seed: int, folder: Path) -> Run:
        def work() -> Run:
            import nutpie
            from nutpie.compile_stan import CompiledStanModel

            library = nutpie._lib.StanLibrary(self.library(case))
            compiled = CompiledStanModel(
                code="", library=library, dims={}, _coords={}, model_name="model", model=None, data=None
            )
            data = json.loads(case.data.read_text())
            # The first call imports more of Python's libraries, which is not to be timed.
            nutpie.sample(compiled.with_data(**data), tune=5, draws=5, chains=1, maxdepth=2, progress_bar=False)
            start = time.perf_counter()
            trace = nutpie.sample(compiled.with_data(**data), seed=seed, cores=CORES, progress_bar=False)
            seconds = time.perf_counter() - start
            declared = compiled.with_data(**data).model.variables()
            return Run(seconds, as_columns([trace.posterior[name].values for name in declared]))

        return isolated(work)
