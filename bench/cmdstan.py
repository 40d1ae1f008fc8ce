"""CmdStan at its defaults: 4 chains of 1,000 + 1,000, a process for each, as many at once as there are cores."""

import hashlib
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from bench.engine import CORES, Array, Case, EngineError, Gradient, Run, execute, read_chains

PACKAGE = "cmdstan=2.39.0"
CHAINS = 4
TIMER = Path(__file__).with_name("gradient_timer.cpp")


def find_cmdstan(cache: Path) -> Path:
    if "CMDSTAN" in os.environ:
        return Path(os.environ["CMDSTAN"]).resolve()
    prefix = cache / "cmdstan"
    if not (prefix / "bin" / "cmdstan").exists():
        if not shutil.which("micromamba"):
            raise EngineError(f"set CMDSTAN to CmdStan's folder, or install micromamba so that it can fetch {PACKAGE}")
        print(f"Installing {PACKAGE} from conda-forge into {prefix}", flush=True)
        execute(["micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", PACKAGE])
    return prefix / "bin" / "cmdstan"


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]


class CmdStan:
    name = "cmdstan"

    def __init__(self, cache: Path) -> None:
        self.home = find_cmdstan(cache)
        self.builds = cache / f"builds-{digest(bytes(self.home), TIMER.read_bytes())}"
        self.make: list[str | Path] = ["make", "-C", self.home, "PRECOMPILED_HEADERS=true", "KEEP_OBJECT=true"]
        prefix = self.home.parent.parent
        if (prefix / "conda-meta").exists() and shutil.which("micromamba"):  # it needs its environment's compiler
            self.make = ["micromamba", "run", "-p", prefix, *self.make]

    def folder(self, case: Case) -> Path:
        return self.builds / digest(case.stan_model.read_bytes())

    def prepare(self, case: Case) -> None:
        """Compiles the model once, and links it with the timer and then with CmdStan's own main."""
        folder = self.folder(case)
        if (folder / "sampler").exists():
            return
        print(f"Compiling {case.name} with CmdStan", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(case.stan_model, folder / "model.stan")
        timer = self.builds / TIMER.name
        if not timer.exists():
            shutil.copyfile(TIMER, timer)
        make = [*self.make, f"STANCFLAGS=--include-paths={case.model.parent}", folder / "model"]
        execute([*make, f"CMDSTAN_MAIN={timer}"])
        (folder / "model").rename(folder / "timer")
        execute(make)
        (folder / "model").rename(folder / "sampler")
        (folder / "model.o").unlink()

    def gradient(self, case: Case, points: Array) -> Gradient:
        text = "".join(" ".join(map(repr, point)) + "\n" for point in points.tolist())
        nanoseconds, *gradient = map(float, execute([self.folder(case) / "timer", case.data], text).split())
        return Gradient(nanoseconds, np.array(gradient))

    def sample(self, case: Case, seed: int, folder: Path) -> Run:
        files = [folder / f"chain-{chain + 1}.csv" for chain in range(CHAINS)]
        shared = [str(self.folder(case) / "sampler"), "sample", "random", f"seed={seed}", "data", f"file={case.data}"]
        commands = [[*shared, f"id={i + 1}", "output", f"file={file}", "refresh=0"] for i, file in enumerate(files)]
        with ThreadPoolExecutor(CORES) as pool:
            start = time.perf_counter()
            list(pool.map(execute, commands))
            seconds = time.perf_counter() - start
        return Run(seconds, read_chains(files))
