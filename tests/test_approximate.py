"""Laplace, variational and Pathfinder fits through the command: their figures, and when they warn."""

import re

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

COIN = "parameters { real<lower=0, upper=1> theta; } model { theta ~ beta(10, 10); 61 ~ binomial(100, theta); }"
CORRELATED = "parameters { real a; real b; } model { a ~ normal(0, 1); b ~ normal(a, 0.1); }"
TWO_MODES = (
    "parameters { real x; } model { target += log_mix(0.3, normal_lpdf(x | -1, 0.1), normal_lpdf(x | 1, 0.1)); }"
)


@pytest.mark.parametrize(
    "command", ["laplace", "variational", "variational --family meanfield", "variational --family pathfinder"]
)
def test_coin(posterity, command):
    verb, *options = command.split()
    fit = posterity.fit(verb, COIN, None, *options)
    truth, theta, draws = stats.beta(71, 49), fit.variables["theta"], fit.draws()
    assert [theta["mean"], theta["sd"]] == approx([truth.mean(), truth.std()], abs=0.005)
    assert fit["converged"] and fit["log_evidence"] == approx(stats.betabinom.logpmf(61, 100, 10, 10))
    assert fit["kl_divergence"] == approx(max(0, fit["log_evidence"] - fit["elbo"])) and fit["kl_divergence"] < 0.005
    assert draws["lp__"] == approx(
        fit["log_evidence"] + truth.logpdf(draws["theta"]) + np.log(draws["theta"] * (1 - draws["theta"]))
    )


def test_laplace_is_normal_on_the_unconstrained_scale(posterity):
    draws = posterity.fit("laplace", COIN).draws()
    normal = stats.norm(np.log(71 / 49), (1 / 71 + 1 / 49) ** 0.5)
    assert draws["lp_approx__"] == approx(normal.logpdf(special.logit(draws["theta"])), abs=1e-6)


def test_mean_field_misses_correlation_and_says_so(posterity):
    fit = posterity.fit("variational", CORRELATED, None, "--family", "meanfield", "--draws", 4000)
    assert fit.variables["b"]["sd"] == approx(0.1, rel=0.05)
    assert fit["elbo"] == approx(-np.log(101) / 2, abs=4 * fit["elbo_error"])
    assert fit["pareto_k"] > 0.7 and not fit["converged"] and "--family fullrank" in fit["verdict"]

    fit = posterity.fit("variational", CORRELATED)
    assert fit["family"] == "fullrank" and fit["converged"] and fit["elbo"] == approx(0, abs=1e-3)
    assert fit["elbo_trace"][-1]["draws"] > fit["elbo_trace"][0]["draws"]


@pytest.mark.parametrize("verb", ["laplace", "variational"])
def test_a_second_mode_is_not_passed_over(posterity, verb):
    fit = posterity.fit(verb, TWO_MODES, None, "--init", "x=-0.5", "--init", "x=0.5")
    assert fit.variables["x"]["mean"] == approx(1, abs=0.02)
    assert not fit["converged"] and re.search(r"about (29|30|31)% of the posterior", fit["verdict"])


def test_funnel_is_not_trusted(posterity):
    model = "parameters { real v; vector[5] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }"
    assert not posterity.fit("variational", model)["converged"]
    assert not posterity.fit("laplace", model)["converged"]


def test_refusals(posterity):
    flat = "parameters { real a; real b; } model { 1 ~ normal(a + b, 1); }"
    assert "not identified" in posterity.refusal(flat, command="laplace")
    assert not posterity.fit("variational", flat)["converged"]
    assert "has none" in posterity.refusal("model { }", command="variational")
    assert "at most 1000" in posterity.refusal(
        "parameters { vector[1001] x; }", None, "--family", "fullrank", command="variational"
    )
    assert (
        "meanfield, fullrank or pathfinder"
        in posterity.run("variational", "model.stan", "--family", "x", status=2).stderr
    )
