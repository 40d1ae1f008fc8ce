"""Centred hierarchical models come out right at the defaults."""

import numpy as np
import pytest
from scipy import stats

FUNNEL = "parameters { real v; vector[9] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); }"
GROUPS = """
data { int J; vector[J] y, s; }
parameters { real mu; real<lower=0> tau; array[J] real theta; }
model {
  mu ~ normal(0, 5);
  tau ~ normal(0, 5);
  for (j in 1:J) { theta[j] ~ normal(mu, tau); y[j] ~ normal(theta[j], s[j]); }
}
"""


def noncentred(fit):
    return any("non-centred" in note for note in fit["notes"])


def test_the_funnel_reaches_its_neck(posterity):
    fit = posterity.sample(FUNNEL)
    draws = fit.draws()
    v, x = draws["v"], np.array([draws[f"x.{i}"] for i in range(1, 10)])
    assert noncentred(fit)
    assert fit["divergences"] == 0
    assert (v < -5).mean() == pytest.approx(stats.norm.cdf(-5 / 3), abs=0.015)
    assert draws["lp__"] == pytest.approx(stats.norm.logpdf(v, 0, 3) + stats.norm.logpdf(x, 0, np.exp(v / 2)).sum(0))


def test_funnels_within_funnels_from_a_given_start(posterity):
    model = """parameters { real<lower=0> s; real m; vector[30] a; vector<lower=0>[3] b; }
    model { s ~ lognormal(0, 2); m ~ normal(1, s); a ~ student_t(30, m, s); b ~ lognormal(0, s / (1 + s)); }"""
    fit = posterity.sample(model, None, "--init", "s=2")
    assert noncentred(fit)
    assert np.log(fit.draws()["s"]).std() == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("noise", [12, 0.2])
def test_groups_against_quadrature(posterity, noise):
    random = np.random.default_rng(4)
    s = noise * random.uniform(0.8, 1.4, 8)
    y = random.normal(3, np.hypot(s, 3))
    tau = np.linspace(0.05, 24.95, 250)
    log_weights = [stats.multivariate_normal.logpdf(y, cov=25 + np.diag(s**2 + t**2)) - t**2 / 50 for t in tau]
    fit = posterity.sample(GROUPS, {"J": 8, "y": y, "s": s})
    found = fit.variables["tau"]
    assert found["mean"] == pytest.approx(np.average(tau, weights=np.exp(log_weights)), abs=4 * found["mcse"])
    assert noncentred(fit) == (noise > 1)  # precise data need the declared coordinates


@pytest.mark.parametrize("seed", range(1, 6))
def test_divergences_that_warm_up_missed_are_mended(posterity, seed):
    """The log density of a scale with few observations falls off a cliff on either side."""
    model = "parameters { real<lower=0> s; } model { s ~ normal(0, 2); [0.5, -1.1, 0.8, 2.2] ~ normal(0, s); }"
    fit = posterity.sample(model, None, "--seed", seed)
    assert fit["converged"]
