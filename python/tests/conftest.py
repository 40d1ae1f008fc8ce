"""The package comes from PYTHONPATH: `make test` points it at build/python."""

import shutil
from pathlib import Path

import pytest

import posterity

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in a copy of examples/."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def coin():
    return posterity.Model("coin.stan", {"n": 100, "h": 61, "a": 10, "b": 10})


@pytest.fixture
def line():
    return posterity.Model("line.stan", "line.json")
