"""A long loop means the same, traced once on columns, as it does pass by pass."""

import json
import shutil

import numpy as np
import pytest
from pytest import approx
from scipy import stats

N = 300
RANDOM = np.random.default_rng(5)
X = RANDOM.normal(size=N)
DATA = {
    "N": N,
    "x": X,
    "y": RANDOM.normal(1 + X),
    "w": RANDOM.uniform(0.5, 2, N),
    "g": RANDOM.choice([1, 2, 3], N, p=[0.5, 0.42, 0.08]),
    "k": RANDOM.poisson(1.0, N),
    "pair": RANDOM.normal(size=(N, 2)),
}
HEAD = """
functions {
  real own_lpdf(real y, real m) { return -square(y - m) / 2; }
  real own_rng(real m) { return normal_rng(m, 1); }
  real same_lpdf(real y, real m) { return normal_lpdf(y | m, 1); }
  real all_lpdf(vector y, vector m) {
    real total = 0, last = 0;
    for (n in 1:rows(y)) { STEP total += normal_lpdf(y[n] | m[n], 1); }
    return total;
  }
}
data { int N; vector[N] x, y, w; array[N] int g, k; array[N] vector[2] pair; }
parameters { real a, b; }
model {
  real total = 0, last = 0;
  vector[N] each = rep_vector(0, N);
"""
BODIES = {
    "one statement": "y[n] ~ normal(a + b * x[n], 1);",
    "two statements": "y[n] ~ normal(a, 1); target += normal_lpdf(x[n] | b, 2);",
    "branches on data": "if (g[n] == 1) y[n] ~ normal(a, 1); else y[n] ~ normal(b * x[n], g[n]);",
    "ragged inner loops": "for (j in 1:g[n]) y[n] ~ normal(a + j * b, 2);",
    "censoring": "if (g[n] == 2) target += normal_lccdf(y[n] | a, 1); else y[n] ~ normal(a + b * x[n], 1);",
    "weights": "target += w[n] * normal_lpdf(y[n] | a + b * x[n], 1);",
    "weights of 0": "target += k[n] * normal_lpdf(y[n] | a + b * x[n], 1);",
    "a mixture": "target += log_mix(0.3, normal_lpdf(y[n] | a - 1, 1), normal_lpdf(y[n] | b + 1, 1));",
    "a hurdle": "(k[n] == 0) ~ bernoulli_logit(a); if (k[n] > 0) k[n] ~ poisson(exp(b)) T[1, ];",
    "bounds by row": "y[n] ~ normal(a + b * x[n], 1) T[y[n] - w[n], ];",
    "categories": "g[n] ~ categorical_logit([0, a, b * x[n]]');",
    "vectors": "pair[n] ~ multi_normal([a, b * x[n]]', [[1, 0.5], [0.5, w[n]]]);",
    "several observations": "pair[n] ~ normal([a, b]', 1);",
    "a user's density": "y[n] ~ own(a + b * x[n]);",
    "a forwarded density": "y[n] ~ same(a + b * x[n]);",
    "a loop in a density": "if (n == 1) y ~ all(a + b * x);",
    "a total": "total += normal_lpdf(y[n] | a + b * x[n], 1);",
    "a vector of terms": "each[n] = normal_lpdf(y[n] | a + b * x[n], 1);",
    "a vector of mixtures": "each[n] = log_mix(0.3, normal_lpdf(y[n] | a - 1, 1), normal_lpdf(y[n] | b + 1, 1));",
    "parameters among the data": "(n == 7 ? b : y[n]) ~ normal(a, 1);",
    "a constant": "y[n] ~ normal(a + b * x[n], 1); target += w[n];",
}


def twins(body):
    """The second carries a value from pass to pass, so its loops are unrolled."""
    text = f"{HEAD} for (n in 1:N) {{ STEP {body} }}\n target += total;\n target += each; }}"
    return [text.replace("STEP", step) for step in (" " * 9, "last = n;")]


def outcome(posterity, *arguments):
    """What a command prints as JSON, or else its complaint."""
    done = posterity.run(*arguments, "--seed", 1, "--json", status=None)
    assert done.returncode in (0, 1)
    return json.loads(done.stdout) if done.returncode == 0 else done.stderr.splitlines()[0]


@pytest.mark.parametrize("name", BODIES)
def test_the_split_and_what_follows_from_it_agree(posterity, name):
    found = []
    for model in twins(BODIES[name]):
        inputs = posterity.inputs(model, DATA)
        commands = [["check"], ["exact", "--draws", 40], ["optimize", "--mle"]]
        found.append([outcome(posterity, verb, *inputs, *options) for verb, *options in commands])
    (checked, exact, best), (true_checked, true_exact, true_best) = found
    split, true_split = checked["split"], true_checked["split"]
    assert {side: sorted(map(str, lines or ())) for side, lines in split.items()} == {
        side: sorted(map(str, lines or ())) for side, lines in true_split.items()
    }
    if isinstance(true_best, str):
        assert best == true_best
    else:
        assert best["estimate"] == approx(true_best["estimate"], rel=1e-6, abs=1e-6)
    if isinstance(true_exact, str):
        assert isinstance(exact, str)
    else:
        for figure in ("mean", "sd"):
            assert exact["variables"]["b"][figure] == approx(true_exact["variables"]["b"][figure], rel=1e-9)


def assert_same_observations(posterity, batched, unrolled):
    fit = posterity.sample(batched, DATA, "--warmup", 30, "--draws", 15).folder
    twin = shutil.copytree(fit, posterity.folder / "twin")
    (twin / "model.stan").write_text(unrolled)
    for model in outcome(posterity, "compare", fit, twin)["models"]:
        assert (model["elpd_diff"], model["elpd_diff_error"]) == approx((0, 0), abs=1e-8)

    drawn, true = (outcome(posterity, "predict", folder) for folder in (fit, twin))
    if isinstance(true, str):
        assert isinstance(drawn, str)
        return
    assert list(drawn["variables"]) == list(true["variables"])
    gaps = [
        (own["mean"] - other["mean"]) / (np.hypot(own["sd"], other["sd"]) + 1e-9) * np.sqrt(120)
        for own, other in zip(drawn["variables"].values(), true["variables"].values(), strict=True)
    ]
    assert np.sqrt(np.mean(np.square(gaps))) < 1.25


@pytest.mark.parametrize("name", BODIES)
def test_observations_and_predictions_agree(posterity, name):
    assert_same_observations(posterity, *twins(BODIES[name]))


@pytest.mark.parametrize(
    "statement",
    [
        "g[AT] ~ ordered_logistic(a * x[AT], [b - 1, b + 1]');",
        "g[AT] ~ categorical(softmax([0, a, b]'));",
        "pair[AT] ~ multi_normal([a, b]', [[1, 0.5], [0.5, 2]]);",
    ],
)
def test_a_vectorised_statement_has_the_observations_of_its_loop(posterity, statement):
    vectorised = twins(f"if (n == 1) {statement.replace('AT', ':')}")[1]
    assert_same_observations(posterity, vectorised, twins(statement.replace("AT", "n"))[1])


def test_the_evidence_of_a_prior_in_a_loop(posterity):
    model = """data { int N; vector[N] y, w; } parameters { vector[N] m; }
        model { for (n in 1:N) { m[n] ~ normal(0, w[n]); y[n] ~ normal(m[n], 1); } }"""
    found = outcome(posterity, "evidence", *posterity.inputs(model, DATA))
    assert found["log_evidence"] == approx(stats.norm.logpdf(DATA["y"], 0, np.hypot(1, DATA["w"])).sum(), rel=1e-11)


def test_rejections_in_loops_of_two_lengths_cut_the_prior(posterity):
    model = """data { int N; vector[N] y; } parameters { real a; }
        model { a ~ normal(0, 1);
          for (n in 1:N) if (a > n) reject("high");
          for (n in 1:N - 9) if (a < -n) reject("low");
          y ~ normal(a, 1); }"""
    draws = posterity.fit("predict", model, DATA, "--prior", "--draws", 200).draws()["a"]
    assert 0.9 < np.abs(draws).max() < 1
