"""The three ways to `pip install` what is committed, each into a clean environment. Each builds the library anew."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
COIN = """
import posterity
print(posterity.Model("coin.stan", "coin.json").sample(seed=1)["theta"].mean())
print(open("/proc/self/maps").read())
"""


def output(folder, *command, **environment):
    return subprocess.run(
        command, cwd=folder, env=ENVIRONMENT | environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def built(kind, folder):
    output(folder, "git", "clone", "--quiet", ROOT, "source")
    output(folder, sys.executable, "-m", "build", f"--{kind}", "--outdir", "dist", "source")
    shutil.rmtree(folder / "source")
    (archive,) = (folder / "dist").iterdir()
    return archive


@pytest.mark.parametrize("route", ["wheel", "sdist", "git"])
def test_install(route, tmp_path):
    source = f"git+{ROOT.as_uri()}" if route == "git" else built(route, tmp_path)
    if route == "wheel":
        licences = {Path(name).name for name in zipfile.ZipFile(source).namelist() if "/licenses/" in name}
        assert {"LICENSE", "libcsv-dev.txt", "LGPL-2.1", "libjson-c-dev.txt"} <= licences
    venv = tmp_path / "venv"
    output(tmp_path, sys.executable, "-m", "venv", venv)
    no_compiler = {"PATH": ""} if route == "wheel" else {}
    output(tmp_path, venv / "bin/pip", "install", "--quiet", "--no-compile", "--no-cache-dir", source, **no_compiler)
    for name in "coin.stan", "coin.json":
        shutil.copy(ROOT / "examples" / name, tmp_path)

    mean, *mapped = output(tmp_path, venv / "bin/python", "-c", COIN, PATH="").splitlines()
    assert float(mean) == pytest.approx(71 / 120, abs=0.005)
    assert {str(venv) in line for line in mapped if "libcsv" in line or "libposterity" in line} == {True}
    command = venv / "bin/posterity"
    assert "converged" in output(tmp_path, command, "sample", "coin.stan", "--data", "coin.json", PATH="")
    outside = [
        line.split()[0]
        for line in output(tmp_path, "ldd", command).splitlines()
        if "=>" in line and str(venv) not in line
    ]
    assert set(outside) <= {"libc.so.6", "libm.so.6"}
