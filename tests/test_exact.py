"""Conjugate models against closed forms and quadrature, and the models that must be refused."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats

COUNTS = "data { int N; array[N] int y; }"
REALS = "data { int N; vector[N] y; }"
CHANCE = "parameters { real<lower=0, upper=1> p; }"
FLIPS = {"N": 5, "y": [1, 0, 1, 1, 1]}
Y = np.array([1.2, 0.4, 2.5, 1.9, 0.8])
MEASURED = {"N": 5, "y": Y}


def exact(posterity, model, data=None, *options):
    return posterity.fit("exact", model, data, *options)


def assert_law(summary, law):
    assert summary["mean"] == approx(law.mean(), rel=1e-9)
    assert summary["sd"] == approx(law.std(), rel=1e-9)
    assert [summary[key] for key in ("q5", "q50", "q95")] == approx(law.ppf([0.05, 0.5, 0.95]), rel=1e-9)
    assert summary["mcse"] == 0


def assert_follows(draws, cdf):
    assert stats.kstest(draws.ravel(), cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("functions", "body"),
    [
        ("", "p ~ beta(2, 3); y ~ bernoulli(p);"),
        ("", "for (n in 1:N) target += bernoulli_lpmf(y[n] | p); target += beta_lpdf(p | 2, 3);"),
        ("", "real lp = beta_lpdf(p | 2, 3); for (v in y) lp += binomial_lpmf(1 - v | 1, 1 - p); target += lp;"),
        (
            "real flip_lpmf(int y, real p) { return y ? log(p) : log1m(p); }",
            "p ~ beta(2, 3); for (v in y) v ~ flip(p);",
        ),
        ("void see_lp(array[] int y, real p) { y ~ bernoulli(p); }", "p ~ beta_proportion(0.4, 5); see_lp(y, p);"),
    ],
)
def test_a_coin_however_it_is_written(posterity, functions, body):
    fit = exact(posterity, f"functions {{ {functions} }} {COUNTS} {CHANCE} model {{ {body} }}", FLIPS)
    assert fit["posterior"] == {"p": "beta(6, 4)"}
    assert fit["log_evidence"] == approx(special.betaln(6, 4) - special.betaln(2, 3), rel=1e-12)
    assert_law(fit.variables["p"], stats.beta(6, 4))


def test_the_report_names_the_laws_and_the_draws_follow_them(posterity, examples):
    done = posterity.run("exact", examples / "coin.stan", "--data", examples / "coin.json", "--seed", 1)
    assert "theta ~ beta(71, 49)" in done.stdout
    assert "~ beta_binomial(100, 71, 49)" in done.stdout
    model = f"{COUNTS} {CHANCE} model {{ y ~ bernoulli(p); }} generated quantities {{ real odds = p / (1 - p); }}"
    draws = exact(posterity, model, FLIPS).draws()
    assert_follows(draws["p"], stats.beta(5, 2).cdf)
    assert draws["odds"] == approx(draws["p"] / (1 - draws["p"]))


def test_without_observations_the_answer_is_the_prior(posterity):
    fit = exact(posterity, f"{COUNTS} {CHANCE} model {{ p ~ beta(2, 3); y ~ bernoulli(p); }}", {"N": 0, "y": []})
    assert fit["posterior"] == {"p": "beta(2, 3)"}
    assert fit["log_evidence"] == approx(0, abs=1e-13)


@pytest.mark.parametrize("likelihood", ["y ~ poisson(t .* rate[g]);", "y ~ poisson_log(log(t) + log(rate[g]));"])
def test_independent_groups_with_exposures(posterity, likelihood):
    rng = np.random.default_rng(1)
    g, t, y = np.arange(40) % 3, rng.uniform(0.5, 2, 40), rng.poisson(4, 40)
    model = f"""data {{ array[40] int y, g; vector[40] t; }} parameters {{ vector<lower=0>[4] rate; }}
        model {{ rate ~ gamma(2, 0.5); {likelihood} }}"""
    fit = exact(posterity, model, {"y": y, "g": g + 1, "t": t})
    a, b = 2 + np.bincount(g, y, 4), 0.5 + np.bincount(g, t, 4)
    for j in range(4):
        assert_law(fit.variables[f"rate[{j + 1}]"], stats.gamma(a[j], scale=1 / b[j]))
    evidence = np.sum(y * np.log(t) - special.gammaln(y + 1))
    evidence += np.sum(special.gammaln(a) - a * np.log(b) - special.gammaln(2) + 2 * np.log(0.5))
    assert fit["log_evidence"] == approx(evidence, rel=1e-12)
    assert fit["predictive"][1]["distribution"] == f"neg_binomial({a[1]:.0f}, {b[1] / t[1]:.7g})"


@pytest.mark.parametrize(
    ("declaration", "body", "prior", "likelihood", "ends"),
    [
        (
            "<lower=0.2, upper=0.6>",
            "4 ~ binomial(5, x);",
            stats.uniform(),
            lambda x: stats.binom.pmf(4, 5, x),
            (0.2, 0.6),
        ),
        ("<lower=0, upper=0.01>", "x ~ beta(2, 2); 9 ~ binomial(9, x);", stats.beta(2, 2), lambda x: x**9, (0, 0.01)),
        ("<lower=3>", "x ~ gamma(2, 1); 2 ~ exponential(x);", stats.gamma(2), lambda x: x * np.exp(-2 * x), (3, 40)),
        (
            "<lower=0>",
            "x ~ gamma(2, 1) T[, 1]; 3 ~ poisson(x);",
            stats.gamma(2),
            lambda x: stats.poisson.pmf(3, x),
            (0, 1),
        ),
        ("", "x ~ uniform(1, 4); 3 ~ poisson(x);", stats.uniform(1, 3), lambda x: stats.poisson.pmf(3, x), (1, 4)),
        ("<lower=0>", "x ~ normal(0, 1); -9 ~ normal(x, 1);", stats.norm(), lambda x: stats.norm.pdf(-9, x), (0, 12)),
        (
            "<lower=0, upper=2>",
            "x ~ inv_gamma(1, 1); 1 ~ normal(0, sqrt(x));",
            stats.invgamma(1),
            lambda x: stats.norm.pdf(1, 0, np.sqrt(x)),
            (0, 2),
        ),
        (
            "<lower=0, upper=5>",
            "{1, 2} ~ normal(0, x);",
            stats.uniform(0, 5),
            lambda x: np.exp(-2.5 / x**2) / (2 * np.pi * x**2),
            (0, 5),
        ),
    ],
)
def test_bounds_cut_the_posterior_and_the_prior(posterity, declaration, body, prior, likelihood, ends):
    fit = exact(posterity, f"parameters {{ real{declaration} x; }} model {{ {body} }}")

    def integral(power, upper=ends[1]):
        return integrate.fixed_quad(lambda x: x**power * prior.pdf(x) * likelihood(x), ends[0], upper, n=300)[0]

    summary, mean = fit.variables["x"], integral(1) / integral(0)
    assert "T[" in next(iter(fit["posterior"].values()))
    assert summary["mean"] == approx(mean, rel=1e-8)
    assert summary["sd"] == approx(np.sqrt(integral(2) / integral(0) - mean**2), rel=1e-7)
    assert integral(0, summary["q5"]) / integral(0) == approx(0.05, rel=1e-7)
    assert fit["log_evidence"] == approx(np.log(integral(0) / np.diff(prior.cdf(ends))[0]), rel=1e-8)
    draws = fit.draws()["x"]
    assert ends[0] <= draws.min() <= draws.max() <= ends[1]
    assert draws.mean() == approx(mean, abs=4 * summary["sd"] / np.sqrt(draws.size))


def regression(rows):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(rows, 3)) + np.arange(3)
    return x, x @ [1, -1, 0.5] + rng.normal(size=rows)


@pytest.mark.parametrize(
    "likelihood",
    [
        "y ~ normal(X * b, 1.5);",
        "for (n in 1:30) y[n] ~ normal(dot_product(X[n], b), 1.5);",
        "y ~ normal_id_glm(X, 0, b, 1.5);",
    ],
)
def test_regression_with_a_known_scale(posterity, likelihood):
    x, y = regression(30)
    model = f"data {{ matrix[30, 3] X; vector[30] y; }} parameters {{ vector[3] b; }} model {{ b ~ normal(1, 2); {likelihood} }}"
    fit = exact(posterity, model, {"X": x, "y": y})
    covariance = np.linalg.inv(x.T @ x / 1.5**2 + np.eye(3) / 4)
    mean = covariance @ (x.T @ y / 1.5**2 + 1 / 4)
    for k in range(3):
        assert_law(fit.variables[f"b[{k + 1}]"], stats.norm(mean[k], np.sqrt(covariance[k, k])))
    marginal = stats.multivariate_normal(x.sum(axis=1), 4 * x @ x.T + 1.5**2 * np.eye(30))
    assert fit["log_evidence"] == approx(marginal.logpdf(y), rel=1e-11)
    assert np.cov([draws.ravel() for draws in fit.draws().values()]) == approx(covariance, abs=0.1 * covariance.max())
    sd = np.sqrt(1.5**2 + x[0] @ covariance @ x[0])
    assert fit["predictive"][0]["distribution"] == f"normal({x[0] @ mean:.7g}, {sd:.7g})"


@pytest.mark.parametrize(
    ("body", "variance"),
    [
        ("s ~ inv_gamma(3, 2); b ~ multi_normal(m, s * V); y ~ normal(X * b, sqrt(s));", True),
        (
            "s ~ inv_gamma(3, 2); b ~ multi_normal_cholesky(m, sqrt(s) * cholesky_decompose(V)); y ~ normal(X * b, s^0.5);",
            True,
        ),
        ("s ~ gamma(3, 2); b ~ multi_normal_prec(m, s * inverse(V)); y ~ normal(X * b, inv_sqrt(s));", False),
    ],
)
def test_normal_inverse_gamma(posterity, body, variance):
    x, y = regression(20)
    m, v = np.array([0.5, 0, -1]), np.array([[2, -0.5, 0], [-0.5, 1, 0.25], [0, 0.25, 3]])
    model = f"""data {{ matrix[20, 3] X; vector[20] y; vector[3] m; matrix[3, 3] V; }}
        parameters {{ vector[3] b; real<lower=0> s; }} model {{ {body} }}"""
    fit = exact(posterity, model, {"X": x, "y": y, "m": m, "V": v})
    precision = np.linalg.inv(v) + x.T @ x
    mean = np.linalg.solve(precision, np.linalg.solve(v, m) + x.T @ y)
    a, b = 13, 2 + (y @ y + m @ np.linalg.solve(v, m) - mean @ precision @ mean) / 2
    assert_law(fit.variables["s"], stats.invgamma(a, scale=b) if variance else stats.gamma(a, scale=1 / b))
    law = stats.t(2 * a, mean[1], np.sqrt(b / a * np.linalg.inv(precision)[1, 1]))
    assert_law(fit.variables["b[2]"], law)
    assert_follows(fit.draws()["b.2"], law.cdf)
    marginal = stats.multivariate_t(x @ m, 2 / 3 * (np.eye(20) + x @ v @ x.T), df=6)
    assert fit["log_evidence"] == approx(marginal.logpdf(y), rel=1e-11)


def test_an_improper_prior_has_a_posterior_but_no_evidence(posterity):
    model = f"{REALS} parameters {{ real mu; real<lower=0> sigma; }} model {{ target += -log(sigma); y ~ normal(mu, sigma); }}"
    fit = exact(posterity, model, MEASURED)
    assert_law(fit.variables["mu"], stats.t(4, Y.mean(), Y.std(ddof=1) / np.sqrt(5)))
    assert fit["posterior"]["sigma^2"] == f"inv_gamma(2, {2 * Y.var(ddof=1):.7g})"
    assert fit.variables["sigma"]["mean"] == approx(stats.invgamma(2, scale=2 * Y.var(ddof=1)).expect(np.sqrt))
    assert fit["log_evidence"] is None
    assert "--prior-line 1" in fit["notes"][0]


def test_a_far_predictor_keeps_its_digits(posterity):
    x = 1e7 + np.arange(5)
    model = "data { vector[5] x, y; } parameters { real a, b; } model { y ~ normal(a + b * x, 1); }"
    slope = exact(posterity, model, {"x": x, "y": Y}).variables["b"]
    assert [slope["mean"], slope["sd"]] == approx([np.polyfit(np.arange(5), Y, 1)[0], np.sqrt(0.1)], rel=1e-7)


def test_dirichlet_with_categories_and_counts(posterity):
    model = """parameters { array[2] simplex[3] t; }
        model { t[1] ~ dirichlet([1, 2, 3]'); {1, 3, 3} ~ categorical(t[1]); {4, 0, 1} ~ multinomial(t[2]); }"""
    fit = exact(posterity, model)
    assert fit["posterior"] == {"t[1]": "dirichlet([2, 2, 5]')", "t[2]": "dirichlet([5, 1, 2]')"}
    assert_law(fit.variables["t[2,3]"], stats.beta(2, 6))
    assert_follows(fit.draws()["t.1.3"], stats.beta(5, 4).cdf)
    assert fit["log_evidence"] == approx(np.log(1 / 6 * 3 / 7 * 4 / 8) + np.log(1 / 21), rel=1e-12)


@pytest.mark.parametrize(
    ("parameters", "first", "second", "words"),
    [
        ("real<lower=0> s;", "y ~ normal(0, s);", "s ~ normal(0, 2);", "inv_gamma"),
        ("real m;", "y ~ normal(m, 1);", "m ~ cauchy(0, 1);", "cauchy is not"),
        ("real m;", "m ~ normal(0, 1);", "y ~ normal(exp(m), 1);", "linear"),
        ("real m;", "m ~ normal(0, 1);", "y ~ normal(m, 1) T[0, ];", "truncation"),
        ("real m;", "m ~ normal(0, 1); y ~ normal(m, 1);", 'if (m < 0) reject("no");', "cuts"),
        ("real m;", "m ~ normal(0, 1);", "if (m > 0) y ~ normal(m, 1);", "whether this runs"),
        (
            "real m;",
            "m ~ normal(0, 1);",
            "target += log_mix(0.5, normal_lpdf(y | m, 1), normal_lpdf(y | 0, 1));",
            "form",
        ),
        (
            "real m; real<lower=0> v;",
            "y ~ normal(m, sqrt(v)); v ~ inv_gamma(2, 2);",
            "m ~ normal(0, 1);",
            "scale alike",
        ),
        ("real a, b;", "y ~ normal(a + b, 1); b ~ normal(0, 1);", "a ~ normal(0, 1) T[0, ];", "joint"),
    ],
)
def test_the_statement_in_the_way_is_named(posterity, parameters, first, second, words):
    model = f"{REALS} parameters {{ {parameters} }} model {{\n{first}\n{second} }}"
    message = posterity.refusal(model, MEASURED, command="exact")
    assert "model.stan:3:" in message
    assert words in message
    assert "posterity sample" in message


def test_a_bound_on_a_transformed_parameter_is_not_overlooked(posterity):
    model = """parameters { real<lower=0> a, b; } transformed parameters { real<lower=0> d = %s; }
        model { a ~ gamma(2, 1); b ~ gamma(3, 1); }"""
    assert "cuts the posterior" in posterity.refusal(model % "a - b", command="exact")
    assert exact(posterity, model % "a / b")["posterior"]["b"] == "gamma(3, 1)"


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("parameters { real a, b; } model { 1 ~ normal(a + b, 1); }", "improper"),
        ("parameters { real r; } model { 2 ~ poisson(square(r)); }", "no closed form"),
        ("parameters { real<lower=0> r; } model { r ~ gamma(2, 1); 2 ~ poisson(0 * r); }", "probability 0"),
    ],
)
def test_no_answer_is_made_up(posterity, model, words):
    assert words in posterity.refusal(model, command="exact")


def test_the_evidence_keeps_its_digits_for_huge_counts(posterity):
    fit = exact(posterity, CHANCE + "model { 600000000 ~ binomial(1000000000, p); }")
    assert fit["log_evidence"] == approx(-np.log(1e9 + 1), rel=1e-8)
