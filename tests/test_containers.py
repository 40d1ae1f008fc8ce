"""The container library against NumPy and SciPy: values, and gradients against differences of the references."""

import functools

import container_table as table
import numpy as np
import pytest
from scipy import sparse, special

# Each variable moves along a curve of valid values as the parameter `along` changes; see `curves`.
# Those on the left and those on the right are data or traced independently.
LEFT = {
    "A": "matrix[n, m]", "G": "matrix[n, n]", "S": "matrix[n, n]", "L": "matrix[n, n]", "R": "matrix[n, n]",
    "C": "matrix[n, n]", "u": "vector[n]", "s": "vector[n]", "p": "vector[n]", "r": "row_vector[n]", "x": "real",
    "xs": "array[m] vector[n]", "ps": "array[m] vector[n]",
}  # fmt: skip
RIGHT = {
    "B": "matrix[n, m]", "H": "matrix[n, n]", "T": "matrix[n, n]", "K": "matrix[n, n]", "P": "matrix[n, n]",
    "v": "vector[n]", "t": "vector[n]", "b": "vector[m]", "c": "vector[m]", "z": "real",
    "ys": "array[m] vector[n]", "cs": "array[n] vector[m]",
}  # fmt: skip

# One number that depends on every element, its place and the number of rows.
FUNCTIONS = """
functions {
  real digest(vector x) {
    vector[rows(x)] weights;
    for (i in 1:rows(x)) weights[i] = sin(i);
    return sum(x .* weights);
  }
  real digest(real x) { return x; }
  real digest(row_vector x) { return digest(x'); }
  real digest(array[] real x) { return digest(to_vector(x)); }
  real digest(matrix x) { return digest(to_vector(x)) + rows(x); }
  real digest(array[,] real x) { return digest(to_matrix(x)); }
  real digest(array[] vector x) {
    matrix[size(x), rows(x[1])] stacked;
    for (i in 1:size(x)) stacked[i] = x[i]';
    return digest(stacked);
  }
}
"""


def digest(x):
    x = np.asarray(x, dtype=float)
    if x.ndim == 0:
        return float(x)
    return x.T.ravel() @ np.sin(np.arange(1, x.size + 1)) + (len(x) if x.ndim == 2 else 0)


def random_inputs(n, m, rng):
    def normal(*shape):
        return rng.normal(size=shape) / 2

    def covariance():
        root = normal(n, n)
        return root @ root.T / n + np.eye(n)

    def correlation():
        matrix = covariance()
        return matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))

    return {
        **{name: normal(n, m) for name in "AB"},
        **{name: normal(n, n) / np.sqrt(n) + np.eye(n)[::-1] for name in "GH"},
        **{name: covariance() for name in "ST"},
        **{name: np.linalg.cholesky(covariance()) for name in "LK"},
        "C": np.linalg.cholesky(correlation()),
        **{name: normal(n) for name in "uvr"},
        **{name: np.exp(normal(n)) for name in "st"},
        **{name: float(np.exp(normal())) for name in "xz"},
        **{name: normal(m, n) for name in ("xs", "ys")},
        "R": correlation(),
        "P": special.softmax(normal(n, n), 1),
        "p": special.softmax(normal(n)),
        "ps": special.softmax(normal(m, n), 1),
        "b": normal(m),
        "c": np.sort(2 * normal(m)),
        "cs": np.sort(2 * normal(n, m)),
    }


@functools.cache
def curves(n, m):
    """Each variable's value and direction, and the fixed data. A straight line between valid values stays valid."""
    rng = np.random.default_rng(n)
    start, end = random_inputs(n, m, rng), random_inputs(n, m, rng)
    pattern = rng.normal(size=(n, m)) * (rng.random((n, m)) < 0.6)
    pattern[1] = 0
    compressed = sparse.csr_array(pattern)
    fixed = {
        "n": n, "m": m, "k": rng.poisson(2, n), "y": np.arange(n) % (m + 1) + 1, "h": np.arange(n) % 2,
        "pattern": pattern, "stored": compressed.nnz, "values": compressed.data, "columns": compressed.indices + 1,
        "starts": compressed.indptr + 1,
    }  # fmt: skip
    return start, {name: end[name] - start[name] for name in start}, fixed


def program(expressions, traced, by_cell):
    declared, moved = [], []
    for name, kind in (LEFT | RIGHT).items():
        declared.append(f"{kind} {name}0, {name}1;" if name in traced else f"{kind} {name};")
        if name not in traced:
            continue
        moved.append(f"{kind} {name};")
        if kind.startswith("array") or (by_cell and kind != "real"):
            length = "rows" if kind.startswith("matrix") else "size"
            moved.append(f"for (i in 1:{length}({name})) {name}[i] = {name}0[i] + along * {name}1[i];")
        else:
            moved.append(f"{name} = {name}0 + along * {name}1;")
    terms = [f"target += weight[{i + 1}] * digest({expression});" for i, expression in enumerate(expressions)]
    lines = "\n".join
    return f"""{FUNCTIONS}
        data {{
          int n, m, stored; array[n] int k, y, h;
          matrix[n, m] pattern; vector[stored] values; array[stored] int columns; array[n + 1] int starts;
          {lines(declared)}
        }}
        parameters {{ real along; vector[{len(terms)}] weight; }}
        model {{ {lines(moved + terms)} }}"""


def check(posterity, entries, sizes, traced, by_cell=False):
    """With one weight 1 and the rest 0, the gradient holds that entry's slope, and every entry's value."""
    start, direction, fixed = curves(*sizes)
    data = fixed | start | {f"{name}{i}": part[name] for name in traced for i, part in enumerate((start, direction))}
    points = np.c_[np.zeros(len(entries)), np.eye(len(entries))]
    results = posterity.logp(program([stan for stan, _ in entries], traced, by_cell), data, points)

    def reference(formula, along):
        moved = {name: start[name] + along * direction[name] for name in traced}
        return digest(eval(formula, table.REFERENCES | fixed | start | moved))

    wrong, step = [], 1e-6
    for i, ((stan, formula), result) in enumerate(zip(entries, results, strict=True)):
        below, above = reference(formula, -step), reference(formula, step)
        value, slope = reference(formula, 0), (above - below) / (2 * step)
        if result["grad"][i + 1] != pytest.approx(value, rel=1e-10, abs=1e-10):
            wrong.append(f"{stan} is {result['grad'][i + 1]}, not {value}")
        elif result["grad"][0] != pytest.approx(slope, rel=1e-5, abs=1e-7 * (1 + abs(value))):
            wrong.append(f"{stan} has the slope {result['grad'][0]}, not {slope}")
    assert not wrong, "\n".join(wrong)


SIZES = [(3, 2), (7, 5), (19, 17)]
GROUPS = ["ARRANGING", "REDUCING", "ALGEBRA", "PROCESSES", "DENSITIES"]


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_on_data(posterity, sizes):
    check(posterity, table.entries(table.ON_DATA, *(getattr(table, group) for group in GROUPS)), sizes, {})


@pytest.mark.parametrize("sizes", SIZES, ids=str)
@pytest.mark.parametrize("traced", [LEFT, RIGHT, LEFT | RIGHT], ids=["left", "right", "both"])
@pytest.mark.parametrize("group", GROUPS)
def test_on_parameters(posterity, group, sizes, traced):
    check(posterity, table.entries(getattr(table, group)), sizes, traced)


@pytest.mark.parametrize("group", GROUPS)
def test_on_containers_filled_by_loops(posterity, group):
    check(posterity, table.entries(getattr(table, group)), SIZES[-1], LEFT | RIGHT, by_cell=True)


def test_across_several_panels_of_the_dense_kernels(posterity):
    chosen = ("G * B", "tcrossprod(A)", "cholesky_decompose(S)", "mdivide_left_spd(S, B)")
    check(posterity, [entry for entry in table.entries(table.ALGEBRA) if entry[0] in chosen], (71, 50), LEFT | RIGHT)
