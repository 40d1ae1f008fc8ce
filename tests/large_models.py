"""Models with enough rows to be shared, each with its data and its log density in NumPy."""

import json

import numpy as np
from scipy import special, stats

ROWS, WIDTH, GROUPS = 61_003, 10, 37
HEAD = """data { int N, K, J; matrix[N, K] X; array[N] int<lower=1, upper=J> g; array[N] int<lower=0> y; vector[N] z; }
parameters { real a; vector[K] b; vector[J] u; }
model { a ~ std_normal(); b ~ std_normal(); u ~ std_normal(); """
DIMENSION = 1 + WIDTH + GROUPS


def logistic(data, eta):
    return special.log_expit((2 * data["y"] - 1) * eta)


def categories(data, eta):
    logits = np.outer(eta - data["u"][data["g"] - 1], range(6)) + data["u"][:6]
    return special.log_softmax(logits, axis=1)[range(len(eta)), data["g"] % 6]


def series(data, eta):
    m = np.cumsum(eta) / len(eta)
    return stats.cauchy.logpdf(data["z"][1:], m[1:] - 0.5 * m[:-1])


# The rest of the model block, and the log likelihood of each row.
LIKELIHOODS = {
    "vectorised": ("y ~ bernoulli_logit(a + X * b + u[g]);", logistic),
    "loop": ("for (n in 1:N) y[n] ~ bernoulli_logit(a + X[n] * b + u[g[n]]);", logistic),
    "special function": (
        "z ~ student_t(4, a + X * b + u[g], 2); target += sum(erf(a + X * b + u[g]));",
        lambda data, eta: stats.t.logpdf(data["z"], 4, eta, 2) + special.erf(eta),
    ),
    "two kernels": (
        "vector[N] w = a + X * b + u[g]; target += dot_product(z, w - log_sum_exp(w));",
        lambda data, eta: data["z"] * special.log_softmax(eta),
    ),
    "rows that part ways": (
        """vector[N] m = exp(a + X * b + u[g]);
        for (n in 1:N) if (y[n]) z[n] ~ weibull(2, m[n]); else target += weibull_lccdf(z[n] | 2, m[n]);""",
        lambda data, eta: np.where(
            data["y"], stats.weibull_min.logpdf(data["z"], 2, scale=np.exp(eta)), -((data["z"] / np.exp(eta)) ** 2)
        ),
    ),
    "rows of matrices": (
        """matrix[J * 40, K] B = rep_matrix(b', J * 40) + to_vector(rep_matrix(u, 40)) * rep_row_vector(0.1, K);
        y ~ bernoulli_logit(a + rows_dot_product(B[g], X) + u[g] .* (1 - 0.1 * (X * rep_vector(1, K))));""",
        logistic,
    ),
    "categories": (
        """array[N] int k; for (n in 1:N) k[n] = 1 + g[n] % 6;
        k ~ categorical_logit_glm(append_col(X, rep_vector(1, N)), u[:6], append_row(b, a) * [0, 1, 2, 3, 4, 5]);""",
        categories,
    ),
    "shifted rows": (
        "vector[N] m = cumulative_sum(a + X * b + u[g]) / N; z[2:] ~ cauchy(m[2:] - 0.5 * m[:N - 1], 1);",
        series,
    ),
}


def model(name):
    return HEAD + LIKELIHOODS[name][0] + " }"


def simulate(rows=ROWS):
    random = np.random.default_rng(5)
    return {
        "X": random.normal(size=(rows, WIDTH)),
        "g": random.integers(1, GROUPS + 1, rows),
        "y": random.integers(0, 2, rows),
        "z": random.random(rows),
    }


def log_density(name, data, point):
    eta = point[0] + data["X"] @ point[1 : 1 + WIDTH] + point[WIDTH + data["g"]]
    return stats.norm.logpdf(point).sum() + LIKELIHOODS[name][1]({**data, "u": point[1 + WIDTH :]}, eta).sum()


def save(folder, data):
    """In the form that a fit folder keeps large arrays in, which is quick to write. Returns the JSON file."""
    sizes = {name: array.shape for name, array in data.items()}
    (folder / "large.json").write_text(json.dumps({"J": GROUPS, "binary__": sizes}))
    np.concatenate([array.ravel() for array in data.values()], dtype="<f8").tofile(folder / "large.bin")
    return folder / "large.json"


def rows_of(folder):
    """Every digit of a fit's draws."""
    texts = [file.read_text() for file in sorted(folder.glob("chain-*.csv"))]
    assert texts
    return [[line for line in text.splitlines() if not line.startswith("#")] for text in texts]


BRIEFLY = ["--warmup", 4, "--draws", 3, "--max-depth", 1]
