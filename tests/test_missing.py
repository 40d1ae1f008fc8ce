"""Data with missing values give what the data without those rows give."""

import json

import numpy as np
import pytest

MODEL = """
functions {
  real mine_lpdf(real y, real m) { return -square(y - m) - 1; }
  real whole_lpdf(vector y, real m) { return -sum(square(y - m)) - size(y); }
}
data { int N; matrix[N, 2] X; vector[N] x; vector<lower=-9>[N] y; array[N] int<lower=1, upper=3> k;
       array[N] vector[2] v; }
parameters { vector[2] b; real<lower=0> s; }
model { b ~ std_normal(); s ~ exponential(1); %s }
"""


def both(rows):
    random = np.random.default_rng(rows)
    whole = {name: random.normal(size=(rows, *more)) for name, more in {"X": [2], "x": [], "y": [], "v": [2]}.items()}
    whole["k"] = random.integers(1, 4, rows)
    seen = np.arange(rows) % 3 != 1
    gappy = {name: values.astype(object) for name, values in whole.items()}
    for name in "ykv":
        gappy[name][~seen] = None
    return gappy, {name: values[seen] for name, values in whole.items()}


@pytest.mark.parametrize("rows", [5, 400])
@pytest.mark.parametrize(
    "statement",
    [
        "y ~ normal(b[1] + b[2] * x, s);",
        "y' ~ student_t(4, b[1], s) T[-9, ];",
        "for (n in 1:N) y[n] ~ normal(X[n] * b, s) T[-9, 9];",
        "for (n in 1:size(y)) target += x[n]^2 * cauchy_lpdf(y[n] | b[1], s);",
        "target += normal_lpdf(y | x, s) + poisson_log_lpmf(k | X * b);",
        "for (n in 1:N) y[n] ~ mine(b[1] * x[n]);",
        "y ~ normal(b[1], s); target += -log(s) - 0.5 * dot_self(b) - 3 * log(s);",
        "y ~ normal(b[1], s); target += 4 * normal_lccdf(9 | b[1], s);",
        "y ~ normal(b[1], s); target += normal_lpdf(s | b[2], 1) - normal_lccdf(0 | b[2], 1);",
        "y ~ normal_id_glm(X, x, b, s * exp(x)); k ~ poisson_log_glm(X, s, b);",
        "k ~ ordered_logistic_glm(X, b, [0, s]'); k ~ categorical_logit(append_row(b, s));",
        "v ~ multi_normal(b, diag_matrix([s, 1]')); for (n in 1:N) v[n] ~ normal(b * x[n], s);",
    ],
)
def test_the_density_leaves_them_out(posterity, statement, rows):
    gappy, complete = (posterity.logp(MODEL % statement, data, [[0.3, -0.4, 0.2]])[0] for data in both(rows))
    assert np.isfinite(complete["lp"])
    assert gappy["lp"] == pytest.approx(complete["lp"], rel=1e-11)
    assert gappy["grad"] == pytest.approx(complete["grad"], rel=1e-9)


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("y ~ normal(mean(y), s);", "y has 2 missing values, the first in element 2"),
        ("y[2:N] ~ normal(y[1:N - 1], s);", "uses its value"),
        ("(y - x) ~ normal(0, s);", "uses its value"),
        ("k ~ poisson(s); x ~ normal(b[k], s);", "uses its value"),
        ("target += normal_lpdf(y | 0, s) - N * s;", "uses its value"),
        ("y ~ normal(0, s); target += -N * normal_lccdf(-9 | 0, s);", "T[, ]"),
        ("for (n in 1:N) y[n] ~ mine(s); target += -N * log(s);", "line 9 adds a term that would still count"),
        ("real u = log(s); real n = size(y); y ~ normal(0, s); target += 1 - n * u;", "still count"),
        ("for (n in 1:N) { k[n] ~ poisson(s); target += -log1m_exp(-s); }", "still count"),
        ("k ~ poisson(s); target += -N * log1m_exp(poisson_lpmf(0 | s));", "still count"),
        ("vector[N] u = exp(X * b); y ~ normal(0, u); target += sum(log(u));", "still count"),
        ("y ~ whole(s);", "y[2] is missing, but this distribution takes it together"),
        ("y ~ multi_normal(x, identity_matrix(N));", "y[2] is missing"),
        ("y ~ normal(b, s);", "sizes must match"),
    ],
)
def test_other_uses_are_refused(posterity, statement, words):
    assert words in posterity.refusal(MODEL % statement, both(5)[0], command="check")


@pytest.mark.parametrize(
    "statements",
    [
        "y ~ normal(z, s); target += -N * log(t) - 0.5 * dot_self(z / t);",
        "y ~ normal(z, s); for (n in 1:N) target += -0.5 * square(z[n] / s);",
        "y ~ normal(0, s); target += -N * log(t) - 0.5 * dot_self(x / t);",
        "y ~ normal(0, s); for (n in 1:N) { real u = normal_lpdf(x[n] | 0, s); target += log_sum_exp(u, -t); }",
        "for (n in 1:N) if (x[n] > 1) target += log(Phi(-1 / s)); else y[n] ~ normal(0, s);",
        "for (n in 1:N) if (x[n] < 1) y[n] ~ normal(0, s); else target += normal_lccdf(1 | 0, s);",
    ],
)
def test_terms_that_are_not_those_of_the_missing_rows_are_allowed(posterity, statements):
    model = "data { int N; vector[N] x, y; } parameters { vector[N] z; real<lower=0> s, t; } model { %s }"
    assert "left out" in posterity.run("check", *posterity.inputs(model % statements, GAPPY)).stdout


CONJUGATE = """
data { int N; vector[N] x; vector[N] y; } parameters { real b; }
model { b ~ std_normal(); x ~ normal(0, 3); %s }
"""
GAPPY = {"x": [1, 2, -1, 0.5, 3], "y": [0.7, None, -1.5, 0.1, None]}
COMPLETE = {"x": [1, -1, 0.5], "y": [0.7, -1.5, 0.1]}
STATEMENTS = ["y ~ normal(b * x, 1);", "for (n in 1:N) target += normal_lpdf(y[n] | b * x[n], 1);"]


@pytest.mark.parametrize(
    ("statement", "options"),
    [(STATEMENTS[0], ["--keep-warmup"]), (STATEMENTS[1], ["--algorithm", "metropolis", "--proposal-sd", 1])],
)
def test_they_are_predicted_and_counted(posterity, statement, options):
    fit = posterity.sample(CONJUGATE % statement, GAPPY, *options)
    assert list(fit.variables) == ["b", "y[2]", "y[5]"]
    assert any(note.startswith("2 of the 5 values of y are missing") for note in fit["notes"])
    mean, variance = 2.25 / 3.25, 1 / 3.25
    for name, x in [("y[2]", 2), ("y[5]", 3)]:
        assert fit.variables[name]["mean"] == pytest.approx(x * mean, abs=4 * fit.variables[name]["mcse"])
        assert fit.variables[name]["sd"] == pytest.approx(np.sqrt(1 + x * x * variance), rel=0.06)
    assert "y[2]" in json.loads(posterity.run("predict", fit.folder, "--json").stdout)["variables"]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_exact_evidence_and_leaving_one_out(posterity, statement):
    model = CONJUGATE.replace("x ~ normal(0, 3);", "") % statement
    gappy, complete = (posterity.fit("exact", model, data) for data in (GAPPY, COMPLETE))
    assert gappy.variables["b"]["mean"] == pytest.approx(2.25 / 3.25)
    assert gappy["log_evidence"] == pytest.approx(complete["log_evidence"])
    report = json.loads(posterity.run("compare", gappy.folder, complete.folder, "--json").stdout)
    one, other = report["models"]
    assert one["elpd_loo"] == pytest.approx(other["elpd_loo"])
    assert "belongs to no observation" not in str(report)
