"""Posterity, through its command."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.engine import Array, Case, EngineError, Gradient, Run, execute, read_chains

POINTS = 8


class Posterity:
    name = "posterity"

    def __init__(self, binary: Path, instruction_set: str | None = None) -> None:
        self.binary = binary
        self.options = ["--instruction-set", instruction_set] if instruction_set else []

    def command(self, verb: str, case: Case, *more: str | Path) -> list[str | Path]:
        return [self.binary, verb, case.model, "--data", case.data, *self.options, *more]

    def logp(self, case: Case, points: Array, *more: str) -> Any:
        text = json.dumps({"points": [{"x": point} for point in points.tolist()]})
        return json.loads(execute(self.command("logp", case, "--seed", "1", "--points", "/dev/stdin", *more), text))

    def survey(self, case: Case) -> tuple[Array, int]:
        """Points with a finite density and gradient for all engines to be timed at, and the parameters' columns."""
        dimension = json.loads(execute(self.command("check", case, "--json")))["dimension"]
        tried = np.random.default_rng(1).uniform(-1, 1, (8 * POINTS, dimension))
        answers = self.logp(case, tried)["points"]
        finite = [np.isfinite(np.array([answer["lp"], *answer["grad"]], dtype=float)).all() for answer in answers]
        if not any(finite):
            raise EngineError("no point tried has a finite density")
        return tried[finite][:POINTS], len(answers[0]["constrained"])

    def prepare(self, case: Case) -> None:
        """Nothing is compiled ahead."""

    def gradient(self, case: Case, points: Array) -> Gradient:
        answer = self.logp(case, points, "--time")
        return Gradient(answer["ns_per_gradient"], np.array(answer["points"][0]["grad"], dtype=float))

    def sample(self, case: Case, seed: int, folder: Path) -> Run:
        start = time.perf_counter()
        execute(self.command("sample", case, "--seed", str(seed), "--output", folder))
        seconds = time.perf_counter() - start
        return Run(seconds, read_chains(sorted(folder.glob("chain-*.csv"))))
