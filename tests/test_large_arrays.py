"""Arrays that a fit folder keeps as plain doubles."""

import json

import numpy as np
import pytest

ROWS = 1_000_001
MEAN = "data { int N; vector[N] y; } parameters { real m; } model { y ~ normal(m, 1); }"


def write(posterity, sizes, values):
    np.asarray(values, dtype="<f8").tofile(posterity.folder / "some.bin")
    return posterity.folder / posterity.write("some.json", {"binary__": sizes})


def test_a_fit_keeps_every_bit_and_can_be_repeated_from_its_folder(posterity):
    y = np.random.default_rng(1).normal(3, 1, ROWS)
    fit = posterity.sample(MEAN, write(posterity, {"y": [ROWS]}, y))
    assert fit.variables["m"]["mean"] == pytest.approx(y.mean(), abs=4 * fit.variables["m"]["mcse"])
    assert json.loads((fit.folder / "data.json").read_text()) == {"N": ROWS, "binary__": {"y": [ROWS]}}
    assert np.array_equal(np.fromfile(fit.folder / "data.bin"), y)
    again = posterity.sample(fit.folder / "model.stan", fit.folder / "data.json")
    assert again.variables == fit.variables
    assert json.loads(posterity.run("summary", fit.folder, "--json").stdout)["variables"] == fit.variables

    posterity.sample(MEAN, {"y": [1, 2]}, "--output", fit.folder, "--overwrite")
    assert not (fit.folder / "data.bin").exists()


def test_the_columns_that_a_model_uses_outlast_those_that_it_does_not(posterity):
    x, y = np.random.default_rng(2).integers(0, 9, (2, 140_000))
    posterity.write("table.csv", "x,unused,y\n" + "".join(f"{a},1,{b}\n" for a, b in zip(x, y, strict=True)))
    text = "data { int N; matrix[N, 2] X; vector[N] y; } parameters { vector[2] b; } model { y ~ normal(X * b, 1); }"
    fit = posterity.sample(text, posterity.folder / "table.csv", "--columns", "X=1,x")
    saved = json.loads((fit.folder / "data.json").read_text())
    assert saved["y"] == y.tolist()
    assert saved["X"] == [[1, a] for a in x]


@pytest.mark.parametrize(
    ("sizes", "values", "message"),
    [
        ({"y": [3]}, [1, 2], "some.bin: error: this has 16 bytes, which does not fit the sizes"),
        ({"y": [1e18, 1e18]}, [1, 2], "does not fit the sizes"),
        ({"y": [-1, -2]}, [1, 2], "does not fit the sizes"),
        ({"y": [2]}, None, "some.bin: error: cannot read the large arrays of"),
    ],
)
def test_a_file_that_does_not_match_is_refused(posterity, sizes, values, message):
    file = write(posterity, sizes, values or [])
    if values is None:
        file.with_suffix(".bin").unlink()
    assert message in posterity.refusal(MEAN, file)


def test_any_bits_are_just_numbers(posterity):
    odd = np.array([0x7FF4000000001234, 0], dtype="<u8").view("<f8")
    assert "nan" in posterity.refusal(MEAN, write(posterity, {"y": [2]}, odd)).lower()
