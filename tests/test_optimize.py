"""Point estimates against closed forms and SciPy, and the reports of tops that are not plain maxima."""

import json
import re

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

COIN = """
data { int n; int h; }
parameters { real<lower=0, upper=1> theta; }
transformed parameters { real odds = theta / (1 - theta); }
model { theta ~ beta(10, 10); h ~ binomial(n, theta); }
"""
CENTRED = """
data { int J; vector[J] y; }
parameters { vector[J] effect; real mu; real<lower=0> tau; }
model { mu ~ normal(0, 1); tau ~ exponential(5); effect ~ normal(mu, tau); y ~ normal(effect, 1); }
"""
NON_CENTRED = """
data { int J; vector[J] y; }
parameters { vector[J] z; real mu; real<lower=0> tau; }
transformed parameters { vector[J] effect = mu + tau * z; }
model { mu ~ normal(0, 1); tau ~ exponential(5); z ~ std_normal(); y ~ normal(effect, 1); }
"""
SPREAD = np.array([4.1, -0.3, 2.2, 7.5, 3.0, 5.4])


def test_map_is_on_the_declared_scale_and_mle_drops_the_prior(posterity):
    for options, heads, tails in [((), 70, 48), (("--mle",), 61, 39)]:
        fit = posterity.fit("optimize", COIN, {"n": 100, "h": 61}, *options)
        theta = heads / (heads + tails)
        error = np.sqrt(theta * (1 - theta) / (heads + tails))
        assert fit["estimate"] == approx({"theta": theta, "odds": heads / tails}, rel=1e-10)
        assert fit["standard_error"] == approx({"theta": error, "odds": error / (1 - theta) ** 2}, rel=1e-6)
        assert fit["converged"] and fit["boundary"] == [] and len(fit["modes"]) == 1
        assert fit.draws()["theta"].item() == approx(theta, rel=1e-10)
    assert fit["log_density"] == approx(stats.binom.logpmf(61, 100, 0.61))


def test_table_shows_estimates(posterity):
    text = posterity.run("optimize", *posterity.inputs(COIN, {"n": 100, "h": 61})).stdout
    assert [line.split() for line in text.splitlines()[:2]] == [
        ["estimate", "std_error"],
        ["theta", "0.5932", "0.0452"],
    ]


def test_regression_on_raw_years_matches_least_squares(posterity):
    years = np.arange(1990.0, 2025.0)
    x = np.stack([np.ones(35), years, years**2], axis=1)
    y = 3 + 0.01 * (years - 2000) ** 2 + np.random.default_rng(1).normal(size=35)
    model = """data { matrix[35, 3] x; vector[35] y; } parameters { vector[3] b; real<lower=0> s; }
               model { y ~ normal(x * b, s); }"""
    fit = posterity.fit("optimize", model, {"x": x, "y": y}, "--mle")
    inverse = np.linalg.pinv(x, rcond=0)
    s = np.std(y - x @ inverse @ y)
    assert list(fit["estimate"].values()) == approx([*inverse @ y, s], rel=1e-5)
    assert list(fit["standard_error"].values()) == approx([*s * np.linalg.norm(inverse, axis=1), s / 70**0.5], rel=0.01)


@pytest.mark.parametrize("counts", [[0, 3, 5, 2], [3, 5, 2, 0], [0, 4, 0, 6]])
def test_empty_categories_lie_on_the_boundary(posterity, counts):
    model = "data { array[4] int y; } parameters { simplex[4] p; } model { y ~ multinomial(p); }"
    fit = posterity.fit("optimize", model, {"y": counts})
    p = np.array(counts) / 10
    assert list(fit["estimate"].values()) == approx(p, abs=1e-7)
    assert fit["converged"] and fit["boundary"] == [f"p[{i + 1}]" for i in np.flatnonzero(p == 0)]
    assert list(fit["standard_error"].values()) == [
        approx((q * (1 - q) / 10) ** 0.5, rel=1e-4) if q else None for q in p
    ]


def test_all_heads_give_exactly_one(posterity):
    fit = posterity.fit("optimize", COIN, {"n": 2, "h": 2}, "--mle")
    assert fit["estimate"] == {"theta": 1, "odds": "Inf"} and fit["standard_error"]["theta"] is None
    assert "on the boundary, at theta = 1" in fit["verdict"]


def test_different_modes_are_listed(posterity):
    model = (
        "parameters { real x; } model { target += log_mix(0.3, normal_lpdf(x | -1, 0.1), normal_lpdf(x | 1, 0.1)); }"
    )
    fit = posterity.fit("optimize", model, None, "--init", "x=-0.5", "--init", "x=0.5")
    assert [(mode["estimate"]["x"], mode["starts"]) for mode in fit["modes"]] == [(approx(1), 4), (approx(-1), 4)]
    assert "2 different modes" in fit["verdict"]


@pytest.mark.parametrize(
    ("model", "where"),
    [
        ("parameters { real<lower=0, upper=1> p; } model { p ~ beta(3, 0.5); }", "p goes to 1"),
        ("parameters { real x; } model { target += x; }", "x goes to inf"),
        (CENTRED, "tau goes to 0"),
    ],
)
def test_unbounded_density_has_no_estimate(posterity, model, where):
    message = posterity.refusal(model, {"J": 6, "y": SPREAD / 5}, command="optimize")
    assert "unbounded" in message and where in message


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("{0, 0, 1, 1} ~ bernoulli_logit(a + b * [-2, -1, 1, 2]');", "no finite maximum"),
        ("3 ~ normal(a + b, 1);", "a, b do just as well"),
        ("a ~ double_exponential(0, 0.1); 1 ~ normal(a, 1); b ~ std_normal();", "kink"),
    ],
)
def test_irregular_tops_are_not_called_converged(posterity, body, words):
    fit = posterity.fit("optimize", f"parameters {{ real a; real b; }} model {{ {body} }}")
    assert not fit["converged"] and words in fit["verdict"] and fit["standard_error"]["b"] is None


@pytest.mark.parametrize(("model", "latent"), [(CENTRED, "effect"), (NON_CENTRED, "z")])
def test_mle_refuses_latent_parameters(posterity, model, latent):
    message = posterity.refusal(model, {"J": 6, "y": SPREAD}, "--mle", command="optimize")
    assert f"({latent})" in message and "--marginal mu,tau" in message


def test_mle_refuses_what_only_the_priors_identify(posterity):
    model = "parameters { real a; real b; } model { a ~ normal(0, 3); b ~ normal(0, 2); 3 ~ normal(a + b, 1); }"
    assert "does not identify a, b" in posterity.refusal(model, None, "--mle", command="optimize")


@pytest.mark.parametrize("model", [CENTRED, NON_CENTRED])
def test_marginal_normal_effects_ignore_the_hyperpriors(posterity, model):
    fit = posterity.fit("optimize", model, {"J": 6, "y": SPREAD}, "--marginal", "mu,tau")
    mu, variance = SPREAD.mean(), SPREAD.var()
    assert fit["integration"] == "exact" and fit["converged"]
    assert [fit["estimate"][name] for name in ("mu", "tau", "effect[1]")] == approx(
        [mu, (variance - 1) ** 0.5, SPREAD[0] - (SPREAD[0] - mu) / variance], rel=1e-5
    )
    assert fit["standard_error"]["mu"] == approx((variance / 6) ** 0.5, rel=1e-3)
    assert fit["log_density"] == approx(stats.norm.logpdf(SPREAD, mu, variance**0.5).sum())
    assert posterity.fit("optimize", model, {"J": 6, "y": SPREAD / 5}, "--marginal", "mu,tau")["boundary"] == ["tau"]


@pytest.mark.parametrize(
    ("bound", "prior", "likelihood", "closed_form"),
    [
        (", upper=1", "beta", "binomial(20, p)", lambda y, a, b: stats.betabinom.logpmf(y, 20, a, b)),
        ("", "gamma", "poisson(p)", lambda y, a, b: stats.nbinom.logpmf(y, a, b / (1 + b))),
    ],
)
def test_marginal_conjugate_effects_are_exact(posterity, bound, prior, likelihood, closed_form):
    y = np.array([0, 2, 9, 4, 0, 13, 5, 1])
    model = f"""data {{ array[8] int y; }} parameters {{ real<lower=0> a, b; vector<lower=0{bound}>[8] p; }}
                model {{ p ~ {prior}(a, b); y ~ {likelihood}; }}"""
    fit = posterity.fit("optimize", model, {"y": y}, "--marginal", "a,b", "--starts", 2)
    best = optimize.minimize(lambda x: -closed_form(y, *np.exp(x)).sum(), [0, 0], method="Nelder-Mead", tol=1e-10)
    assert fit["integration"] == "quadrature" and fit["converged"]
    assert [fit["estimate"]["a"], fit["estimate"]["b"]] == approx(np.exp(best.x), rel=1e-4)
    assert fit["log_density"] == approx(-best.fun, abs=1e-5)


def test_marginal_says_when_it_is_approximate(posterity):
    y = np.array([[30, 50, 20], [70, 10, 20], [25, 25, 50]])
    model = """data { array[3, 3] int y; } parameters { real<lower=0> a; array[3] simplex[3] p; }
               model { for (j in 1:3) { p[j] ~ dirichlet([a, a, a]'); y[j] ~ multinomial(p[j]); } }"""
    fit = posterity.fit("optimize", model, {"y": y}, "--marginal", "a", "--starts", 1)

    def minus_evidence(a):
        return -(special.gammaln(y + a) - special.gammaln(a)).sum() - 3 * np.log(1 / special.poch(3 * a, 100))

    assert fit["integration"] == "laplace" and "approximate" in fit["verdict"]
    assert fit["estimate"]["a"] == approx(optimize.minimize_scalar(minus_evidence, bounds=(1, 20)).x, rel=0.01)


@pytest.mark.parametrize(
    ("names", "words"),
    [("sigma", "which has effect, mu, tau"), ("effect,mu,tau", "use --mle"), ("effect", "model.stan:4:"), (",", "no ")],
)
def test_marginal_names_are_checked(posterity, names, words):
    assert words in posterity.refusal(CENTRED, {"J": 6, "y": SPREAD}, "--marginal", names, command="optimize")


def test_the_manuals_commands_run(posterity, examples):
    commands = re.findall(r"`posterity (\w+ examples/.*?)`", (examples.parent / "docs" / "methods.md").read_text())
    assert len(commands) == 7
    for command in commands:
        words = [examples.parent / word if "/" in word else word for word in command.split()]
        report = json.loads(posterity.run(*words, "--seed", 1, "--json").stdout)
        assert report["verdict"] and (report.get("estimate") or report.get("variables") or report["log_evidence"] < 0)
