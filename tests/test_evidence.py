"""Evidence by every method against closed forms and quadrature, and the comparison of fits against ArviZ."""

import json

import numpy as np
import pytest
from arviz_stats.base import array_stats
from pytest import approx
from scipy import integrate, special, stats

METHODS = ["bridge", "smc", "prior", "laplace"]
Y = np.array([0.7, -1.1, 2.3, 0.2, 1.6])
SCALE = "data { vector[5] y; } parameters { real<lower=0> s; } model { PRIOR y ~ normal(0, s); }"
SCALE_EVIDENCE = np.log(
    integrate.quad(lambda s: stats.halfnorm.pdf(s, 0, 3) * stats.norm.pdf(Y, 0, s).prod(), 0, 50)[0]
)
CURVE = """
data { int N; int K; matrix[N, K] x; vector[N] y; }
parameters { vector[K] b; }
model { b ~ student_t(1e9, 0, 2); y ~ normal(x * b, 0.5); }
"""


def evidence(posterity, model, data, *options, seed=1):
    return json.loads(
        posterity.run("evidence", *posterity.inputs(model, data), "--seed", seed, "--json", *options).stdout
    )


def assert_covers(report, truth):
    assert report["log_evidence"] == approx(truth, abs=4 * report["log_evidence_error"] + 1e-9)
    assert report["log_evidence_error"] < 0.15


def test_conjugate_evidence_is_exact(posterity):
    model = "parameters { real<lower=0, upper=1> p; } model { p ~ beta(2, 3); 7 ~ binomial(12, p); }"
    report = evidence(posterity, model, None)
    assert (report["method"], report["log_evidence_error"]) == ("exact", 0)
    assert report["log_evidence"] == approx(stats.betabinom.logpmf(7, 12, 2, 3))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "prior",
    ["s ~ normal(0, 3);", "s ~ normal(0, 3) T[0, ];", "target += normal_lpdf(s | 0, 3) - normal_lccdf(0 | 0, 3);"],
)
def test_a_cut_prior_is_normalised_once(posterity, prior, method):
    assert_covers(
        evidence(posterity, SCALE.replace("PRIOR", prior), {"y": Y}, "--method", method, "--draws", 1000),
        SCALE_EVIDENCE,
    )


@pytest.mark.parametrize("method", ["bridge", "smc", "prior"])
def test_stated_error_is_the_spread_over_seeds(posterity, method):
    model = SCALE.replace("PRIOR", "s ~ normal(0, 3);")
    reports = [
        evidence(posterity, model, {"y": Y}, "--method", method, "--draws", 800, seed=seed) for seed in range(12)
    ]
    z = np.array([(report["log_evidence"] - SCALE_EVIDENCE) / report["log_evidence_error"] for report in reports])
    assert 0.4 < np.sqrt(np.mean(z**2)) < 1.7


@pytest.mark.parametrize("method", METHODS)
def test_an_improper_prior_is_refused_by_name(posterity, method):
    message = posterity.refusal(SCALE.replace("PRIOR", ""), {"y": Y}, "--method", method, command="evidence")
    assert "improper" in message and " s " in message


def test_a_normaliser_that_depends_on_parameters_is_refused_by_line(posterity):
    model = "parameters { real m; real<lower=0> x; } model { m ~ normal(0, 1);\n x ~ normal(m, 1); 1 ~ normal(x, 1); }"
    assert "model.stan:2:" in posterity.refusal(model, command="evidence")


def test_an_ambiguous_line_is_settled_not_guessed(posterity):
    model = """data { vector[5] y; } parameters { real m; } model { m ~ student_t(1e9, 0, 2);
               y - m ~ normal(0, 1); }"""
    for command, *options in [("evidence",), ("optimize", "--mle")]:
        assert "--likelihood-line 2" in posterity.refusal(model, {"y": Y}, *options, command=command)
    assert posterity.fit("optimize", model, {"y": Y}, "--mle", "--likelihood-line", 2)["estimate"]["m"] == approx(
        Y.mean()
    )
    fit = posterity.sample(model, {"y": Y}, "--likelihood-line", 2)
    (entry,) = json.loads(posterity.run("compare", fit.folder, "--seed", 1, "--json").stdout)["models"]
    assert_covers(entry, stats.multivariate_normal.logpdf(Y, cov=4 + np.eye(5)))


def test_loo_leaves_out_whole_observations_of_a_mixture_and_each_of_equal_rows(posterity):
    y = np.array([0.0, 0, 0, 0, 3, 3, 3, 0, 3, 0])
    model = """data { vector[10] y; } parameters { real<lower=0, upper=1> w; }
               model { for (v in y) target += log_mix(w, normal_lpdf(v | 0, 0.1), normal_lpdf(v | 3, 0.1)); }"""
    report = json.loads(posterity.run("compare", posterity.sample(model, {"y": y}).folder, "--json").stdout)
    exact = 6 * np.log(6 / 11) + 4 * np.log(4 / 11) + 10 * stats.norm.logpdf(0, 0, 0.1)
    assert report["observations"] == 10 and report["models"][0]["elpd_loo"] == approx(exact, abs=0.15)


def test_an_ordering_does_not_lose_its_factorial(posterity):
    model = "parameters { ordered[3] x; } model { x ~ normal(0, 1); }"
    assert_covers(evidence(posterity, model, None, "--method", "bridge"), 0)


def test_smc_finds_both_modes_and_the_others_doubt_themselves(posterity):
    model = "parameters { real x; } model { x ~ normal(0.3, 1); 1 ~ normal(square(x), 0.01); }"
    truth = np.log(stats.norm.pdf([-1, 1], 0.3).sum() / 2)
    assert_covers(evidence(posterity, model, None, "--method", "smc"), truth)
    assert not evidence(posterity, model, None, "--method", "bridge", "--draws", 800)["reliable"]
    assert not evidence(posterity, model, None, "--method", "prior", "--draws", 1000)["reliable"]


def test_smc_does_not_lag_on_the_way_from_a_vague_prior(posterity):
    rng = np.random.default_rng(2)
    x = rng.normal(0, 100, (40, 4))
    y = x.sum(axis=1) + rng.normal(size=40)
    model = """data { matrix[40, 4] x; vector[40] y; } parameters { vector[4] b; real<lower=0> s; }
               model { b ~ normal(0, 10); s ~ normal(0, 10); y ~ normal(x * b, s); }"""
    grid = np.linspace(0.4, 3, 53)
    terms = [stats.multivariate_normal.logpdf(y, cov=100 * x @ x.T + s**2 * np.eye(40)) for s in grid]
    truth = special.logsumexp(terms + stats.halfnorm.logpdf(grid, 0, 10)) + np.log(0.05)
    assert_covers(evidence(posterity, model, {"x": x, "y": y}, "--method", "smc", "--draws", 640), truth)


@pytest.fixture
def curves(posterity):
    """A line and a parabola, fitted to data from a parabola."""
    t = np.linspace(-2, 2, 30)
    y = 1 + t + 0.5 * t**2 + np.random.default_rng(1).normal(0, 0.5, 30)
    data = [{"N": 30, "K": k, "x": np.vander(t, k), "y": y} for k in (2, 3)]
    return [(posterity.sample(CURVE, each, "--draws", 250), each) for each in data]


def test_compare(posterity, curves):
    report = json.loads(posterity.run("compare", *(fit.folder for fit, _ in curves), "--seed", 1, "--json").stdout)
    pointwise = []
    for entry, (fit, data) in zip(report["models"], curves, strict=True):
        x, y = data["x"], data["y"]
        assert_covers(entry, stats.multivariate_normal.logpdf(y, cov=4 * x @ x.T + 0.25 * np.eye(30)))
        b = np.stack([values for name, values in fit.draws().items() if name.startswith("b.")], axis=-1)
        log_likelihood = stats.norm.logpdf(y, b @ x.T, 0.5).reshape(-1, 30).T
        share = array_stats.ess(b, chain_axis=0, draw_axis=1, method="mean", relative=True).mean()
        weights, k = array_stats.psislw(log_likelihood, r_eff=share)
        pointwise.append(special.logsumexp(weights + log_likelihood, axis=1))
        assert [entry["elpd_loo"], entry["pareto_k"]] == approx([pointwise[-1].sum(), k.max()], rel=1e-6)
    line, parabola = report["models"]
    gaps = pointwise[0] - pointwise[1]
    assert [line["elpd_diff"], line["elpd_diff_error"]] == approx([gaps.sum(), (30 * gaps.var()) ** 0.5], rel=1e-6)
    odds = np.exp(line["log_evidence"] - parabola["log_evidence"])
    assert [line["bayes_factor"], line["probability"]] == approx([odds, odds / (1 + odds)], rel=1e-9, abs=0)
    assert f"favours {parabola['name']}" in report["verdict"]
    assert json.loads(posterity.run("evidence", line["name"], "--json").stdout)["draws"] == 2000


def test_compare_refuses_unlike_fits_and_survives_an_improper_prior(posterity):
    model = SCALE.replace("PRIOR", "s ~ normal(0, 3);")
    proper = posterity.sample(model, {"y": Y}).folder
    improper = posterity.sample(SCALE.replace("PRIOR", ""), {"y": Y}).folder
    first, second = json.loads(posterity.run("compare", proper, improper, "--json").stdout)["models"]
    assert second["log_evidence"] is None and first["probability"] is None and second["elpd_loo"] < 0

    shorter = posterity.sample(model.replace("[5]", "[4]"), {"y": Y[:4]}).folder
    rescaled = posterity.sample(model, {"y": Y / 10}).folder
    point = posterity.fit("optimize", model, {"y": Y}).folder
    for other, words in [(shorter, "same data"), (rescaled, "same data"), (point, "from optimize")]:
        assert words in posterity.run("compare", proper, other, status=1).stderr
