"""`cmake --install` of the plain build, used as a C programmer would."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from scipy import special

ROOT = Path(__file__).resolve().parents[2]


def output(*command, **environment):
    return subprocess.run(
        command, env={**os.environ, **environment}, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def numbers(text):
    return [float(word) for word in re.findall(r"-?\d+\.\d+", text)]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    output("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_examples_build_with_cmake(prefix, tmp_path):
    output("cmake", "-G", "Ninja", "-S", ROOT / "examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", tmp_path)
    assert numbers(output(tmp_path / "coin", ROOT / "examples/coin.stan")) == pytest.approx([0.592, 0.045], abs=0.005)
    sd = (special.polygamma(1, 62) + special.polygamma(1, 40)) ** 0.5
    truth = [special.digamma(62) - special.digamma(40), sd, special.betaln(62, 40)]
    assert numbers(output(tmp_path / "density")) == pytest.approx(truth, abs=0.02)


@pytest.mark.parametrize("static", [False, True])
def test_the_manuals_program_builds_with_pkg_config(prefix, tmp_path, static):
    (source,) = re.findall(r"(?s)```c\n(.*?)```", (ROOT / "docs/c-api.md").read_text())
    (tmp_path / "main.c").write_text(source)
    file = next(prefix.rglob("posterity.pc"))
    flags = output("pkg-config", "--cflags", "--libs", *["--static"] * static, file)
    flags = flags.replace("-lposterity", "-l:libposterity.a") if static else flags
    output("cc", "-Wall", "-Werror", tmp_path / "main.c", *flags.split(), "-o", tmp_path / "main")
    assert output(tmp_path / "main", LD_LIBRARY_PATH="" if static else str(file.parents[1])) == "3.000 -1.000\n"


@pytest.mark.parametrize("library", ["libposterity.a", "libposterity.so"])
def test_the_libraries_export_the_header_and_nothing_else(prefix, library):
    symbols = output("nm", "-gj", "--defined-only", *["-D"] * library.endswith("so"), next(prefix.rglob(library)))
    declared = re.findall(r"\b(posterity_\w+)\(", (prefix / "include/posterity.h").read_text())
    assert set(symbols.split()) == set(declared)


def test_the_man_page_and_completion_know_the_options(prefix):
    page = (prefix / "share/man/man1/posterity.1").read_text().replace("\\&", "").replace("\\-", "-")
    assert "--target-acceptance" in page.split(".SS sample")[1].split(".SS")[0]

    def complete(*words):
        script = 'source "$0"; COMP_WORDS=(posterity "$@"); COMP_CWORD=$#; _posterity; echo "${COMPREPLY[@]}"'
        return output("bash", "-c", script, prefix / "share/bash-completion/completions/posterity", *words).split()

    assert complete("opt") == ["optimize"]
    assert complete("optimize", "coin.stan", "--m") == ["--mle", "--marginal"]
    assert complete("optimize", "co") == []
