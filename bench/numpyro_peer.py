"""NumPyro in double precision on the project's own models: 4 chains of 1,000 + 1,000, in parallel.

The whole sampler is compiled before the clock starts.
"""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.engine import Array, Case, EngineError, Run
from bench.isolated import as_columns, isolated
from bench.simulate import TWINS

CHAINS = 4


class Numpyro:
    name = "numpyro"

    def __init__(self, cache: Path) -> None:
        """Nothing is kept between runs."""

    def prepare(self, case: Case) -> None:
        """Nothing is compiled ahead."""

    def gradient(self, case: Case, points: Array) -> None:
        return None

    def sample(self, case: Case, seed: int, folder: Path) -> Run:
        def work() -> Run:
            import numpyro

            numpyro.set_host_device_count(CHAINS)
            numpyro.enable_x64()
            import jax

            from bench import numpyro_models

            model = getattr(numpyro_models, TWINS.get(case.name, case.name), None)
            if not model:
                raise EngineError("it has no version of this model")
            read = json.loads(case.data.read_text())
            data = {name: np.array(x) if isinstance(x, list) else x for name, x in read.items()}

            def chain(key: Any) -> Any:
                mcmc = numpyro.infer.MCMC(
                    numpyro.infer.NUTS(model), num_warmup=1000, num_samples=1000, progress_bar=False
                )
                mcmc.run(key, data)
                return mcmc.get_samples()

            keys = jax.random.split(jax.random.PRNGKey(seed), CHAINS)
            compiled = jax.pmap(chain).lower(keys).compile()
            start = time.perf_counter()
            draws = jax.block_until_ready(compiled(keys))
            return Run(time.perf_counter() - start, as_columns([np.asarray(x) for x in draws.values()]))

        return isolated(work)
