"""Bayes' theorem by enumeration, and the other methods on models with discrete parameters."""

import json

import numpy as np
import pytest
from scipy import special, stats

DICE = """
data { int n; array[n] int rolls; }
parameters { int<lower=0, upper=4> die; }
transformed parameters { real mean_roll = 1.5 + die; }
model {
  die ~ categorical([0.1, 0.2, 0.3, 0.4]');
  rolls ~ discrete_range(1, 2 * die + 2);
}
generated quantities { int large = die > 2; int next = discrete_range_rng(1, 2 * die + 2); }
"""


def column(fit, key):
    return np.array([row[key] for row in fit["hypotheses"]], dtype=float)


def test_table_of_prior_likelihood_and_posterior(posterity):
    """The prior rules out die 0, and the data rule out die 1."""
    data = {"n": 2, "rolls": [5, 2]}
    fit = posterity.fit("exact", DICE, data)
    prior, likelihood = np.array([0.1, 0.2, 0.3, 0.4]), np.array([0, 1 / 36, 1 / 64, 1 / 100])
    posterior = prior * likelihood / (prior @ likelihood)
    assert [row["values"] for row in fit["hypotheses"]] == [{"die": die} for die in range(1, 5)]
    assert column(fit, "prior") == pytest.approx(prior)
    assert column(fit, "likelihood") == pytest.approx(likelihood)
    assert column(fit, "posterior") == pytest.approx(posterior)
    assert fit["log_evidence"] == pytest.approx(np.log(prior @ likelihood))

    die = stats.rv_discrete(values=(range(1, 5), posterior))
    summary = fit.variables["die"]
    assert [summary[key] for key in ("mean", "sd", "q5", "q50", "q95")] == pytest.approx(
        [die.mean(), die.std(), 2, 3, 4]
    )
    assert fit.variables["mean_roll"]["mean"] == pytest.approx(1.5 + die.mean())
    assert fit.variables["large"]["mean"] == pytest.approx(die.sf(2))
    assert abs(fit.variables["next"]["mean"] - 1.5 - die.mean()) < 4 * fit.variables["next"]["mcse"]
    counts = np.bincount(fit.draws()["die"].astype(int).ravel())
    assert stats.chisquare(counts[2:], 4000 * posterior[1:]).pvalue > 1e-3

    lines = posterity.run("exact", *posterity.inputs(DICE, data)).stdout.splitlines()
    assert lines[0].split() == ["die", "prior", "likelihood", "posterior"]
    assert lines[2].split() == ["2", "0.2", "0.02778", "0.3901"]


def test_priors_are_normalised_over_their_bounds_and_conditions(posterity):
    text = """parameters { int<lower=0, upper=2> a; int<lower=a, upper=3> b; }
    model { a ~ poisson(1); if (a == 0) b ~ bernoulli(0.25); 2 ~ binomial(b + 1, 0.5); }"""
    fit = posterity.fit("exact", text)
    pairs = [(0, 0), (0, 1), (1, 1), (1, 2), (1, 3), (2, 2), (2, 3)]
    prior = np.array([0.75, 0.25, 1, 1, 1, 0.5, 0.5]) / 5
    assert [tuple(row["values"].values()) for row in fit["hypotheses"]] == pairs
    assert column(fit, "prior") == pytest.approx(prior)
    assert fit["log_evidence"] == pytest.approx(np.log(prior @ [stats.binom.pmf(2, b + 1, 0.5) for _, b in pairs]))


def test_arrays_are_labelled_in_their_own_order(posterity):
    text = """parameters { array[2, 3] int<lower=0, upper=1> z; }
    model { for (i in 1:2) for (j in 1:3) z[i, j] ~ bernoulli(i == 1 && j == 3 ? 0.9 : 0.2); }"""
    fit = posterity.fit("exact", text)
    assert [label for label, value in fit["hypotheses"][0]["values"].items() if value] == ["z[1,3]"]
    assert fit["hypotheses"][0]["prior"] == pytest.approx(0.9 * 0.8**5)
    assert fit.variables["z[1,3]"]["mean"] == pytest.approx(0.9)
    assert "44 less probable" in posterity.run("exact", *posterity.inputs(text)).stdout


def test_an_open_line_leaves_the_posterior_alone(posterity):
    text = "parameters { int<lower=1, upper=3> h; }\nmodel { target += log(h); }"
    fit = posterity.fit("exact", text)
    assert column(fit, "posterior") == pytest.approx([1 / 6, 2 / 6, 3 / 6])
    assert fit["log_evidence"] is None
    assert "model.stan:2" in fit["notes"][0]
    assert posterity.fit("exact", text, None, "--likelihood-line", 2)["log_evidence"] == pytest.approx(np.log(2))


def test_likelihoods_below_the_smallest_double(posterity):
    text = "parameters { int<lower=0, upper=1> h; } model { 50.0 ~ normal(h / 100.0, 1); }"
    assert posterity.run("exact", *posterity.inputs(text)).stdout.splitlines()[1].split()[2] == "5.405e-544"


def test_refusals(posterity):
    many = posterity.refusal("parameters { array[21] int<lower=0, upper=1> z; }", command="exact")
    assert "2097152 joint values" in many
    assert "posterity sample" in many
    assert "probability of 0" in posterity.refusal(
        DICE.replace("=0, up", "=1, up"), {"n": 1, "rolls": [11]}, command="exact"
    )


COUNTS = np.array([7, 4, 6, 9, 1, 2, 0, 3])
SWITCH = """
data { array[8] int y; }
parameters { int<lower=1, upper=7> last; real<lower=0> before; real<lower=0> after; }
model {
  before ~ gamma(3, 1);
  after ~ gamma(3, 1);
  for (t in 1:8) y[t] ~ poisson(t <= last ? before : after);
}"""


def log_marginal(y):
    total = 3 + y.sum()
    return special.gammaln(total) - special.gammaln(3) - total * np.log(1 + len(y)) - special.gammaln(y + 1).sum()


def test_other_methods_see_the_marginal_density(posterity):
    by_last = np.array([log_marginal(COUNTS[:last]) + log_marginal(COUNTS[last:]) for last in range(1, 8)])
    report = json.loads(
        posterity.run("evidence", *posterity.inputs(SWITCH, {"y": COUNTS}), "--json", "--seed", 1).stdout
    )
    assert abs(report["log_evidence"] - special.logsumexp(by_last) + np.log(7)) < 4 * report["log_evidence_error"]
    mean = special.softmax(by_last) @ np.arange(1, 8)
    for command in [("variational",), ("sample", "--algorithm", "metropolis")]:
        fit = posterity.fit(command[0], SWITCH, {"y": COUNTS}, *command[1:])
        assert fit.variables["last"]["mean"] == pytest.approx(mean, abs=0.1)
    best = json.loads(posterity.run("optimize", *posterity.inputs(SWITCH, {"y": COUNTS}), "--json").stdout)
    assert best["estimate"]["last"] == 4
    assert "last is discrete" in posterity.refusal(SWITCH, {"y": COUNTS}, "--mle", command="optimize")
