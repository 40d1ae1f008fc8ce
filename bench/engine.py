"""What the race asks of an engine. A new peer is a class like this, and a line in race.PEERS."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
CORES = len(os.sched_getaffinity(0))
TIME_LIMIT_SECONDS = 1800


class EngineError(Exception):
    pass


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    data: Path

    @property
    def stan_model(self) -> Path:
        """Stan has no discrete parameters, so a case with them brings a twin in which they are summed out."""
        twin = self.model.with_name("marginal.stan")
        return twin if twin.exists() else self.model


@dataclass(frozen=True)
class Gradient:
    nanoseconds: float
    at_first_point: Array


@dataclass(frozen=True)
class Run:
    seconds: float  # wall time of whole processes, without compiling
    draws: Array  # (chain, draw, column); the model's columns in Stan CSV order


class Engine(Protocol):
    name: str

    def prepare(self, case: Case) -> None:
        """Compiles whatever is not timed."""

    def gradient(self, case: Case, points: Array) -> Gradient | None:
        """On one thread, at unconstrained points. None if this engine races in sampling alone."""

    def sample(self, case: Case, seed: int, folder: Path) -> Run:
        """At the engine's defaults on all cores. The folder is empty."""


def execute(command: Sequence[str | Path], text: str = "") -> str:
    """Returns what the command prints. A timer enforces the limit, since subprocess's own polls and would add time."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, errors="replace") as process:
        timer = threading.Timer(TIME_LIMIT_SECONDS, process.kill)
        timer.start()
        try:
            output, errors = process.communicate(text)
        finally:
            timer.cancel()
    if process.returncode != 0:
        raise EngineError(f"{Path(command[0]).name} ended with {process.returncode}: {errors.strip()[-500:]}")
    return output


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float  # resident, at the peak


def measure(command: Sequence[str | Path]) -> Usage:
    """GNU time starts the command, since a child of this process would count this one's memory as its own."""
    with tempfile.NamedTemporaryFile("r") as report:
        execute(["time", "--format", "%e %M", "--output", report.name, *command])
        seconds, kibibytes = map(float, report.read().split())
    return Usage(seconds, kibibytes * 1024 / 1e6)


def read_chains(files: Sequence[Path]) -> Array:
    """Stan CSV files without the sampler's own columns."""
    chains = []
    for file in files:
        header, *rows = (line for line in file.read_text().splitlines() if line and not line.startswith("#"))
        own = sum(name.endswith("__") for name in header.split(","))
        chains.append(np.loadtxt(rows, delimiter=",", ndmin=2)[:, own:])
    return np.stack(chains)
