"""Data in Python's forms, read back through generated quantities."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import posterity

MATRIX = np.arange(6.0).reshape(2, 3)
GROUPS = "int N, J; array[N] int<lower=1, upper=J> group; vector[N] y;"


def echo(declarations, result, data, **options):
    """The value that a copy of the model, by pickle, gives a declaration of `out`."""
    model = posterity.Model(
        code=f"data {{ {declarations} }} generated quantities {{ {result}; }}", data=data, **options
    )
    return pickle.loads(pickle.dumps(model)).predict_prior(draws=1)["out"][0, 0].tolist()


@pytest.mark.parametrize(
    "m",
    [
        MATRIX.tolist(),
        np.asfortranarray(MATRIX),
        np.repeat(MATRIX, 2, axis=1)[:, ::2],
        MATRIX.astype(">i2"),
        MATRIX.astype(np.float32),
        pd.DataFrame(MATRIX),
        pl.DataFrame(MATRIX),
    ],
)
def test_any_layout(m):
    assert echo("matrix[2, 3] m;", "matrix[2, 3] out = m", {"m": m}) == MATRIX.tolist()


def test_complex_numbers_tuples_and_empty_arrays():
    data = {"z": [1j, 2], "t": [{1: 3, 2: [4, 5]}, {1: 6, 2: [7, 8]}], "e": [], "b": True}
    declarations = "complex_vector[2] z; array[2] tuple(int, vector[2]) t; matrix[0, 3] e; int b;"
    assert echo(declarations, "row_vector[4] out = [get_imag(z[1]), t[2].1, t[2].2[1], b]", data) == [1, 6, 7, 1]


@pytest.mark.parametrize(
    ("group", "codes"),
    [
        (["low", "high", "low"], [2, 1, 2]),
        (np.array(["low", "high", "low"]), [2, 1, 2]),
        (pd.Series(["low", "high", "low"], dtype="category"), [2, 1, 2]),
        (pd.Categorical(["low", "high", "low"], ["low", "mid", "high"], ordered=True), [1, 3, 1]),
        (pl.Series(["low", "high", "low"], dtype=pl.Categorical), [2, 1, 2]),
        (pl.Series(["low", "high", "low"], dtype=pl.Enum(["low", "mid", "high"])), [1, 3, 1]),
    ],
)
def test_labels(group, codes):
    columns = {"group": group, "y": [0.5, 1, 2]}
    frame = (pl if isinstance(group, pl.Series) else pd).DataFrame({**columns, "unused": [[1], [2, 3], None]})
    for data in frame, {**columns, "N": 3}:
        assert echo(GROUPS, "array[N] int out = group", data) == codes


def test_a_files_labels_can_be_ordered():
    Path("table.csv").write_text("group,y\nlow,1\nhigh,2\nlow,3\n")
    assert echo(GROUPS, "array[N] int out = group", "table.csv", labels={"group": ["low", "mid", "high"]}) == [1, 3, 1]


def test_a_fit_keeps_the_labels():
    code = f"data {{ {GROUPS} }} parameters {{ vector[J] mu; }} model {{ y ~ normal(mu[group], 1); }}"
    fit = posterity.Model(code=code, data=pd.DataFrame({"group": ["oak", "elm"], "y": [9, -9]})).sample(seed=1)
    for copy in fit, pickle.loads(pickle.dumps(fit)):
        assert "mu[oak]" in repr(copy)
    assert fit["mu"].mean(axis=(0, 1)) == pytest.approx([-9, 9], abs=0.2)


def test_chosen_columns_and_several_sources():
    data = [pl.DataFrame({"a": [1, 2], "b": [True, False]}), {"k": 10}]
    out = echo("int N, k; matrix[N, 3] X;", "matrix[N, 3] out = k * X", data, columns={"X": ["1", "b", "a"]})
    assert out == [[10, 10, 10], [10, 0, 20]]


@pytest.mark.parametrize(
    "y",
    [
        [1, None, 3],
        np.ma.array([1, 99, 3], mask=[0, 1, 0]),
        pd.Series([1, None, 3], dtype="Int64"),
        pl.Series([1, None, 3]),
    ],
)
def test_a_missing_value_is_never_a_number(y):
    with pytest.raises(posterity.Error, match="missing"):
        echo("vector[3] y;", "real out = sum(y)", {"y": y})


def test_a_missing_observation_is_drawn():
    code = "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }"
    fit = posterity.Model(code=code, data=pd.DataFrame({"y": [4, None, 6]})).sample(seed=1)
    assert fit["y"].mean(axis=(0, 1)) == pytest.approx([np.nan, 5, np.nan], abs=0.2, nan_ok=True)
    tree = fit.to_arviz()
    assert tree.posterior_predictive["y"].shape == (8, 500, 3)
    assert tree.observed_data["y"].values == pytest.approx([4, np.nan, 6], nan_ok=True)
    assert tree.log_likelihood["log_lik"].shape == (8, 500, 2)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([[1, 2], [3]], "ragged"),
        ("1 2 3", "y must hold numbers"),
        (None, "y must hold numbers"),
        (np.array(["2020-01-01"], dtype="datetime64[D]"), "y must hold numbers"),
        (pd.DataFrame({"a": ["x"]}), "column 'a'"),
        (np.ma.array([[1]], mask=True), "masked"),
        (["a\0b"], "null character"),
    ],
)
def test_refusals(y, message):
    with pytest.raises(posterity.Error, match=message):
        echo("vector[3] y;", "real out = sum(y)", {"y": y})


def test_a_pickle_needs_neither_the_files_nor_the_arrays():
    Path("part.stan").write_text("data { real a; vector[1] b; }")
    Path("main.stan").write_text("#include part.stan\ngenerated quantities { real out = a + b[1]; }")
    Path("a.json").write_text('{"a": 1}')
    b = np.array([2.0])
    model = posterity.Model("main.stan", ["a.json", {"b": b}])
    b[0] = 0
    for name in "part.stan", "main.stan", "a.json":
        Path(name).unlink()
    assert pickle.loads(pickle.dumps(model)).predict_prior(draws=1)["out"] == 3
