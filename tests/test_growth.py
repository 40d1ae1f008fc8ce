"""Models with thousands of parameters: the ways that only they take, and the methods that refuse them."""

import json

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

MEANS = """data { int N; vector[N] y; } parameters { vector[N] m; real<lower=0> unused; }
    model { unused ~ gamma(9, 9); m ~ student_t(9, 0, 1); y ~ normal(m, 1); }"""


def noise(count, seed=1):
    return np.random.default_rng(seed).normal(size=count)


@pytest.mark.parametrize(
    ("command", "options", "limit", "advice"),
    [
        ("sample", ["--algorithm", "metropolis"], 2000, "NUTS"),
        ("evidence", ["--method", "smc"], 2000, "--method bridge"),
        ("evidence", [], 10000, "compare"),
        ("evidence", ["--method", "prior"], 10000, "compare"),
        ("laplace", [], 3000, "variational"),
        ("variational", ["--family", "fullrank"], 1000, "mean-field"),
    ],
)
def test_a_quadratic_method_names_its_limit(posterity, command, options, limit, advice):
    message = posterity.refusal(MEANS, {"N": limit, "y": noise(limit)}, *options, command=command)
    assert f"at most {limit} parameters, and this model has {limit + 1}" in message
    assert advice in message


def test_gibbs_steps_name_their_limit(posterity):
    model = "parameters { array[5001] int<lower=0, upper=1> z; } model { target += log_sum_exp(to_vector(z)); }"
    assert "5001 discrete parameters would have to be updated one after another" in posterity.refusal(model)


def assert_means(fit, name, wanted):
    found = [each for label, each in fit.variables.items() if label.startswith(name)]
    errors = np.array([(each["mean"] - mean) / each["mcse"] for each, mean in zip(found, wanted, strict=True)])
    assert np.abs(errors).max() < 5 and np.sqrt(np.mean(errors**2)) < 1.4


def chain_marginals(own, bond, of_total):
    """The means of a chain of values from 0 up, by passing the joint weights of a value and the total both ways."""
    count, size = own.shape
    forward = np.zeros((count, size, len(of_total)))
    backward = np.zeros_like(forward)
    forward[0, range(size), range(size)] = own[0]
    backward[-1] = of_total
    for n in range(1, count):
        for k in range(size):
            forward[n, k] = own[n, k] * np.roll(bond[:, k] @ forward[n - 1], k)
            backward[-1 - n] += np.outer(bond[:, k], own[-n, k] * np.roll(backward[-n, k], -k))
    weights = (forward * backward).sum(axis=2)
    return weights @ np.arange(size) / weights.sum(axis=1)


@pytest.mark.parametrize(
    ("size", "bond", "statement", "of_total"),
    [
        (2, 0, "20 ~ poisson(sum(z));", lambda total: stats.poisson.pmf(20, total)),
        (3, 0.4, "sum(z) ~ normal(100, 2);", lambda total: stats.norm.pdf(total, 100, 2)),
        (2, 0.3, 'if (sum(z) * 0.1 != 3.5) reject("not 35");', lambda total: total == 35),
        (
            2,
            0,
            "real t = 0; for (n in 1:N) t += z[n] * n^40; target += 0 * t + (t > 0) - square(sum(z)) / 99;",
            lambda total: np.exp((total > 0) - total**2 / 99),
        ),
    ],
    ids=["a count", "a chain", "a fixed share", "addends of all sizes"],
)
def test_gibbs_steps_through_a_sum(posterity, size, bond, statement, of_total):
    model = f"""data {{ int N; vector[N] x; }} parameters {{ array[N] int<lower=0, upper={size - 1}> z; }}
        model {{ for (n in 1:N) target += x[n] * z[n]; for (n in 2:N) target += {bond} * (z[n] == z[n - 1]); {statement} }}"""
    x = noise(80) / 2
    fit = posterity.sample(model, {"N": 80, "x": x}, "--draws", 300)
    own, totals = np.exp(np.outer(x, range(size))), np.arange(80 * size)
    assert_means(fit, "z[", chain_marginals(own, np.exp(bond * np.eye(size)), of_total(totals)))


@pytest.mark.parametrize(
    "statement",
    ["y ~ normal(a + X * to_vector(z), 1);", "for (n in 1:90) y[n] ~ normal(a + X[n] * to_vector(z), 1);"],
    ids=["vectorised", "loop"],
)
def test_gibbs_steps_through_a_linear_predictor(posterity, statement):
    """The predictors are orthogonal to one another and to the intercept, so the posterior is a product."""
    model = f"""data {{ vector[90] y; matrix[90, 70] X; }} parameters {{ real a; array[70] int<lower=0, upper=1> z; }}
        model {{ {statement} }}"""
    predictors = np.linalg.qr(np.c_[np.ones(90), noise((90, 70))])[0][:, 1:]
    y = noise(90, seed=2)
    fit = posterity.sample(model, {"y": y, "X": predictors}, "--draws", 100, "--warmup", 40)
    assert_means(fit, "z[", 1 / (1 + np.exp(0.5 - y @ predictors)))
    assert fit.variables["a"]["mean"] == approx(y.mean(), abs=0.02)


def test_gibbs_steps_through_a_sum_have_no_limit_and_do_not_depend_on_the_threads(posterity):
    model = "parameters { array[5001] int<lower=0, upper=1> z; } model { 900 ~ poisson(sum(z)); }"
    options = ["--warmup", 2, "--draws", 4, "--chains", 7, "--threads"]
    assert posterity.sample(model, None, *options, 1).variables == posterity.sample(model, None, *options, 2).variables


def test_compare_cross_validates_where_there_can_be_no_evidence(posterity):
    options = ["--chains", 1, "--warmup", 5, "--draws", 6, "--max-depth", 2]
    fit = posterity.sample(MEANS, {"N": 10000, "y": noise(10000)}, *options)
    found = json.loads(posterity.run("compare", fit.folder, "--json").stdout)
    assert found["observations"] == 10000 and found["models"][0]["log_evidence"] is None
    assert "bridge sampling takes at most 10000 parameters" in found["verdict"]


def test_compare_cross_validates_after_gibbs_steps(posterity):
    model = """data { vector[70] y; } parameters { real a; array[70] int<lower=0, upper=1> z; }
        model { a ~ normal(0, 1); y ~ normal(a * to_vector(z), 1); 30 ~ poisson(sum(z)); }"""
    fit = posterity.sample(model, {"y": noise(70)}, "--warmup", 20, "--draws", 10)
    found = json.loads(posterity.run("compare", fit.folder, "--json").stdout)
    assert found["observations"] == 71 and "cannot be summed out" in found["verdict"]


def test_the_evidence_leaves_out_many_generated_columns(posterity):
    model = """parameters { real a, b; } model { a ~ normal(0, 1); b ~ normal(0, 1); 1 ~ normal(a + b, 1); }
        generated quantities { array[1001] real many = normal_rng(rep_vector(a, 1001), 1); }"""
    found = json.loads(
        posterity.run("evidence", *posterity.inputs(model), "--method", "bridge", "--seed", 1, "--json").stdout
    )
    assert found["log_evidence"] == approx(stats.norm.logpdf(1, 0, np.sqrt(3)), abs=0.02)


BLOCKS = """data { int N; vector[N] y; array[N] int own, partner; vector[N] weight; }
    parameters { real<lower=0> tau; vector[N] m; }
    model { m ~ normal(0, tau); y ~ normal(m[own] + weight .* m[partner], 1); }"""


def chains_of(sizes):
    """Each observation ties an effect to the next one of its chain. The effects are numbered at random."""
    count = sum(sizes)
    own = np.random.default_rng(2).permutation(count)
    weight = np.full(count, 0.7)
    weight[np.cumsum(sizes) - 1] = 0
    return {"N": count, "y": 2 * noise(count), "own": own + 1, "partner": np.roll(own, -1) + 1, "weight": weight}


@pytest.mark.parametrize("sizes", [[1] * 600, [2] * 300, [1, 2, 3, 7] * 45], ids=["single", "pairs", "mixed"])
def test_many_groups_are_integrated_out(posterity, sizes):
    data = chains_of(sizes)
    design = np.eye(data["N"]) + np.diag(data["weight"][:-1], 1)
    spreads, axes = np.linalg.eigh(design @ design.T)
    rotated = axes.T @ data["y"]
    best = optimize.minimize_scalar(
        lambda tau: -stats.norm.logpdf(rotated, 0, np.sqrt(1 + tau**2 * spreads)).sum(), bounds=(0.1, 9)
    )
    fit = posterity.fit("optimize", BLOCKS, data, "--marginal", "tau", "--starts", 1)
    assert fit["estimate"]["tau"] == approx(best.x, rel=1e-4)
    assert fit["log_density"] == approx(-best.fun, abs=1e-5)


def test_many_groups_are_integrated_by_quadrature(posterity):
    model = """data { int N; array[N] int k; } parameters { real<lower=0> a, b; vector<lower=0, upper=1>[N] p; }
        model { p ~ beta(a, b); k ~ binomial(6, p); }"""
    counts = stats.betabinom.rvs(6, 2, 3, size=250, random_state=1)
    best = optimize.minimize(lambda x: -stats.betabinom.logpmf(counts, 6, *x).sum(), [2, 3], method="Nelder-Mead")
    fit = posterity.fit("optimize", model, {"N": 250, "k": counts}, "--marginal", "a,b", "--starts", 2)
    assert fit["integration"] == "quadrature"
    assert [fit["estimate"]["a"], fit["estimate"]["b"]] == approx(best.x, rel=1e-3)
    assert fit["log_density"] == approx(-best.fun, abs=1e-5)


def test_one_long_chain_among_groups_is_found(posterity):
    message = posterity.refusal(BLOCKS, chains_of([2] * 900 + [501]), "--marginal", "tau", command="optimize")
    assert "more than 500 of the parameters to integrate out depend on one another" in message


def test_many_maxima_on_bounds_are_told_from_many_far_from_zero(posterity):
    model = """data { int N; array[N] int k; vector[N] y; } parameters { vector<lower=0, upper=1>[N] p; vector[N] m; }
        model { k ~ binomial(2, p); y ~ normal(m, 1); }"""
    data = {"N": 1600, "k": np.arange(1600) % 3, "y": 50 + noise(1600)}
    fit = posterity.fit("optimize", model, data, "--starts", 1)
    estimates = np.array(list(fit["estimate"].values()))
    assert estimates == approx(np.concatenate([data["k"] / 2, data["y"]]), abs=1e-4)
    assert sorted(fit["boundary"]) == sorted(f"p[{n + 1}]" for n in range(1600) if n % 3 != 1)


def test_a_large_pool_of_pathfinder_is_drawn_again_as_it_was(posterity):
    model = """parameters { vector[4200] m; } model { m ~ normal(1, 2); if (m[1] < 0) reject("low"); }"""
    draws = posterity.fit("variational", model, None, "--family", "pathfinder", "--draws", 20).draws()
    values = np.array([column[0] for name, column in draws.items() if name.startswith("m.")])
    assert draws["lp__"][0] == approx(stats.norm.logpdf(values, 1, 2).sum(axis=0), abs=1e-2)
    assert len(set(draws["lp__"][0])) > 1


def test_a_long_ordered_vector_is_drawn_from_its_prior(posterity):
    fit = posterity.fit("predict", "parameters { ordered[99] u; } model { u ~ uniform(0, 1); }", None, "--prior")
    assert [each["mean"] for each in fit.variables.values()] == approx(np.arange(1, 100) / 100, abs=0.004)
