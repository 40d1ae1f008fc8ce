"""Metropolis in its three forms, against posteriors and acceptance rates that are known exactly."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

COIN = "parameters { real<lower=0, upper=1> theta; } model { theta ~ beta(10, 10); 61 ~ binomial(100, theta); }"
DRIFTING = """
functions {
  real drift_rng(real from, real step) { return lognormal_rng(log(from) + 0.4, step); }
  real drift_lpdf(real to, real from, real step) { return HASTINGS lognormal_lpdf(to | log(from) + 0.4, step); }
}
data { real step; }
parameters { real<lower=0> rate; }
model { rate ~ gamma(4, 2); }
"""


def errors(fit, name, truth):
    """Of the mean and the sd, in Monte Carlo standard errors."""
    summary = fit.variables[name]
    return [
        (summary[moment] - want) / summary["mcse"] for moment, want in [("mean", truth.mean()), ("sd", truth.std())]
    ]


def test_fixed_step_on_the_coin(posterity):
    fit = posterity.sample(COIN, None, "--proposal-sd", 0.3, "--init", "theta=0.1", "--draws", 4000)
    truth, grid = stats.beta(71, 49), np.linspace(0, 1, 1001)
    flow = np.minimum.outer(truth.pdf(grid), truth.pdf(grid)) * stats.norm.pdf(np.subtract.outer(grid, grid), 0, 0.3)
    assert fit["acceptance_rate"] == approx(flow.sum() / 1000**2, abs=0.008)
    assert fit["converged"] and errors(fit, "theta", truth) == approx([0, 0], abs=4)
    draws = fit.draws()
    assert ((np.diff(draws["theta"]) != 0) == draws["accept_stat__"][:, 1:]).all()


def test_proposals_out_of_bounds_are_rejected_not_redrawn(posterity):
    fit = posterity.sample("parameters { real<lower=0, upper=1> u; }", None, "--proposal-sd", 1, "--draws", 2000)
    assert fit["acceptance_rate"] == approx(
        2 * stats.norm.cdf(1) - 1 - 2 * (stats.norm.pdf(0) - stats.norm.pdf(1)), abs=0.015
    )
    assert errors(fit, "u", stats.uniform()) == approx([0, 0], abs=4)


@pytest.mark.parametrize(("factor", "balanced"), [("", True), ("0 *", False)])
def test_detailed_balance_needs_the_hastings_ratio(posterity, factor, balanced):
    """Moves between two regions must be as likely one way as the other, when each is weighted by its true mass."""
    fit = posterity.sample(DRIFTING.replace("HASTINGS", factor), {"step": 0.7}, "--proposal", "drift", "--draws", 3000)
    truth = stats.gamma(4, scale=0.5)
    high = fit.draws()["rate"] > truth.median()
    up, down = high[:, 1:][~high[:, :-1]].mean(), 1 - high[:, 1:][high[:, :-1]].mean()
    assert (up == approx(down, rel=0.1)) == balanced
    assert (errors(fit, "rate", truth) == approx([0, 0], abs=4)) == balanced


def test_chains_converge_from_their_own_starts(posterity):
    options = ["--proposal-sd", 0.02, "--chains", 2, "--warmup", 300, "--draws", 50, "--keep-warmup"]
    fit = posterity.sample(COIN, None, *options, "--init", "theta=0.1", "--init", "theta=0.9")
    theta = fit.draws()["theta"]
    assert theta.shape == (2, 350) and theta[:, 0] == approx([0.1, 0.9], abs=0.08)
    assert theta[:, 300:] == approx(0.59, abs=0.18)
    assert "larger --proposal-sd" in fit["verdict"]


def test_adaptive_walk_learns_scales_and_correlation_without_gradients(posterity):
    model = """parameters { real a; real b; real<lower=0> c; }
               model { a ~ normal(50, 10); b ~ normal(a / 100, 0.01); c ~ gamma(3, 1); target += sqrt(a - a); }"""
    fit = posterity.sample(model, None, "--algorithm", "metropolis")
    assert fit["converged"] and fit["acceptance_rate"] == approx(0.3, abs=0.08) and fit["draws"] <= 1000
    for name, truth in [("a", stats.norm(50, 10)), ("b", stats.norm(0.5, 0.0101**0.5)), ("c", stats.gamma(3))]:
        assert errors(fit, name, truth) == approx([0, 0], abs=4)


def test_refusals(posterity):
    assert "p are not free" in posterity.refusal("parameters { simplex[3] p; }", None, "--proposal-sd", 0.1)
    assert "jump_rng" in posterity.refusal(COIN, None, "--proposal", "jump")
    for options in [("--algorithm", "gibbs"), ("--algorithm", "nuts", "--proposal-sd", 1), ("--proposal-sd", 0)]:
        posterity.run("sample", "model.stan", *options, status=2)


@pytest.mark.parametrize(
    ("options", "factor", "calibrated"),
    [("--algorithm metropolis", "", True), ("--proposal drift", "", True), ("--proposal drift", "0 *", False)],
)
def test_simulation_based_calibration(posterity, options, factor, calibrated):
    """Each seed simulates a rate and data; the rate and its likelihood must then rank uniformly among the draws."""
    model = (
        DRIFTING.replace("HASTINGS", factor).split("parameters")[0]
        + """
        transformed data { real truth = gamma_rng(4, 2); real y = exponential_rng(truth); }
        parameters { real<lower=0> rate; }
        model { rate ~ gamma(4, 2); y ~ exponential(rate); }
        generated quantities { int below = rate < truth, worse = log(rate / truth) < y * (rate - truth); }"""
    )
    arguments = [*options.split(), "--chains", 4, "--warmup", 60, "--draws", 300]
    fits = [posterity.sample(model, {"step": 0.45}, *arguments, "--seed", seed) for seed in range(30)]
    p_values = [
        stats.kstest([fit.variables[name]["mean"] for fit in fits], "uniform").pvalue for name in ("below", "worse")
    ]
    assert (min(p_values) > 0.005) == calibrated
