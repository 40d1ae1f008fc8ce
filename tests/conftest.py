"""Runs the command as a user would. The environment variable POSTERITY names the binary."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("POSTERITY", ROOT / "build" / "posterity")).resolve()
# A sanitizer's report must not pass for the status 1 of a refusal.
ENVIRONMENT = {**os.environ, "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1"}
ENVIRONMENT["TSAN_OPTIONS"] = "exitcode=99:halt_on_error=1"


class Fit:
    """What `--json` printed, as `fit["converged"]`, and the folder that was written."""

    def __init__(self, report, folder):
        self.report = report
        self.variables = report.get("variables")
        self.folder = folder

    def __getitem__(self, key):
        return self.report[key]

    def draws(self):
        """Each CSV column, by its CSV name, as a (chain, draw) array. Kept warm-up comes first."""
        chains = []
        for chain in range(1, self["chains"] + 1):
            lines = (self.folder / f"chain-{chain}.csv").read_text().splitlines()
            header, *rows = (line for line in lines if not line.startswith("#"))
            chains.append(np.loadtxt(rows, delimiter=",", ndmin=2))
        return dict(zip(header.split(","), np.stack(chains).transpose(2, 0, 1), strict=True))


class Posterity:
    """The command, in a folder of its own. A model is Stan text or a Path; data are a dict, a Path or None."""

    def __init__(self, folder):
        self.folder = folder
        self.binary = BINARY

    def run(self, *arguments, status=0, **options):
        command = [BINARY, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=120, **options
        )
        assert status in (None, done.returncode), done.stderr
        return done

    def write(self, name, content):
        """Writes text as it is, and anything else as JSON."""
        text = content if isinstance(content, str) else json.dumps(content, default=lambda array: array.tolist())
        (self.folder / name).write_text(text)
        return name

    def inputs(self, model, data=None):
        """The arguments that name a model and its data."""
        arguments = [model if isinstance(model, Path) else self.write("model.stan", model)]
        if data is not None:
            arguments += ["--data", data if isinstance(data, Path) else self.write("data.json", data)]
        return arguments

    def logp(self, model, data=None, points=((),), *options):
        """For each unconstrained point, a dict of `lp`, and of `grad` and `constrained` as arrays."""
        file = self.write("points.json", {"points": [{"x": list(point)} for point in points]})
        done = self.run("logp", *self.inputs(model, data), "--points", file, *options)
        return [
            {key: float(value) if key == "lp" else np.array(value, dtype=float) for key, value in point.items()}
            for point in json.loads(done.stdout)["points"]
        ]

    def fit(self, command, model, data=None, *options):
        """Runs a method with the seed 1, unless the options give another."""
        report = json.loads(self.run(command, *self.inputs(model, data), "--seed", 1, "--json", *options).stdout)
        return Fit(report, self.folder / report["output"])

    def sample(self, model, data=None, *options):
        return self.fit("sample", model, data, *options)

    def refusal(self, model, data=None, *options, command="sample"):
        """The message of a run that must fail with status 1."""
        done = self.run(command, *self.inputs(model, data), "--seed", 1, *options, status=1)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def posterity(tmp_path):
    return Posterity(tmp_path)


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def memory_cap():
    """Makes a `preexec_fn` that sets a limit in bytes. A sanitizer cannot start under one, and so gets none."""
    sanitized = re.search(b"__[at]san_init", BINARY.read_bytes())
    return lambda kind, size: None if sanitized else lambda: resource.setrlimit(kind, (int(size), int(size)))
